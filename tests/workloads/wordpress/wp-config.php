<?php
// A rowing club's site. It sends nothing to other hosts.

define('DB_HOST', 'localhost:' . getenv('CLUB_DATABASE'));
define('DB_NAME', 'club');
define('DB_USER', 'club');
define('DB_PASSWORD', '');
define('WP_HOME', 'http://localhost');
define('WP_SITEURL', WP_HOME);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('WP_DEFAULT_THEME', 'club');
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
