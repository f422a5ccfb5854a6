<?php

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = 'localhost';
require __DIR__ . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Rowing club', 'coach', 'coach@example.test', false);
$wp_rewrite->set_permalink_structure('/%year%/%postname%/');
update_option('active_plugins', ['regattas/regattas.php']);
update_option('blog_public', 1);
foreach (['post' => 'Spring regatta', 'page' => 'Boathouse', 'boat' => 'Kingfisher'] as $type => $title) {
    $post = ['post_type' => $type, 'post_title' => $title, 'post_content' => $title, 'post_status' => 'publish'];
    wp_insert_post([...$post, 'post_date' => '2020-04-01 10:00:00', 'tags_input' => ['eights'], 'post_author' => 1]);
}
delete_option('rewrite_rules');
