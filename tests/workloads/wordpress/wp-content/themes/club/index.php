<?php

while (have_posts()) {
    the_post();
    the_title('<h1>', '</h1>');
    the_content();
}
do_action('club_footer');
