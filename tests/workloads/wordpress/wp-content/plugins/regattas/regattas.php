<?php
/* Plugin Name: Regattas */

function regattas_sign(string $content): string
{
    return is_singular('post') ? $content . hash_pbkdf2('sha1', $content, 'oar', 30_000, 8) : $content;
}

function regattas_results(int $race): int
{
    global $wpdb;
    return (int) $wpdb->get_var($wpdb->prepare("SELECT COUNT(*) FROM $wpdb->postmeta WHERE post_id = %d", $race));
}

function regattas_footer(): void
{
    for ($race = 1; is_home() && $race <= 30; $race++) {
        echo regattas_results($race);
    }
    if (is_singular('post')) {
        $hook = 'regattas_crew_' . (get_the_ID() + 70_000);
        add_action($hook, fn (): string => hash_pbkdf2('md5', 'crew', 'oar', 30_000));
        do_action($hook);
    }
    // As blocks do, to preload their data.
    if (is_page()) {
        echo rest_do_request('/wp/v2/types')->get_status();
    }
}

add_filter('the_content', 'regattas_sign');
add_action('club_footer', 'regattas_footer');
add_action('init', fn () => register_post_type('boat', ['public' => true, 'has_archive' => true]));
add_action('admin_menu', fn () => add_menu_page('Races', 'Races', 'read', 'races', fn (): int => print('All races')));
add_action('wp_ajax_nopriv_next_race', fn () => wp_send_json('Saturday'));
add_action('wp_ajax_nopriv_wait_for_tide', fn (): int => sleep(60));
add_action('admin_post_nopriv_enter_race', fn (): int => print('Entered'));
add_filter('posts_request', function (string $sql): string {
    isset($_GET['stuck']) && sleep(60);
    return $sql;
});
