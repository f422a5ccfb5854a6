<?php
// A shop with one fault of each kind that the page has a view for.
require __DIR__ . '/src/faults.php';

switch ($_SERVER['REQUEST_URI']) {
    case '/products':
        Shop\listProducts();
        break;
    case '/search':
        Shop\search(basename(__DIR__));
        break;
    case '/report':
        Shop\report();
        break;
    case '/checkout':
        Shop\checkOut();
        break;
    case '/export':
        Shop\exportAll();
        break;
    case '/markup':
        hotframe_route('/</script><!--<script>alert(1)</script>');
        usleep(20000); // </script><script>alert(2)</script>
        break;
}
