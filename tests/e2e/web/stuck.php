<?php
function waitForOrders(): void
{
    fgets(STDIN);
}

isset($argv[1]) && hotframe_begin($argv[1]);
waitForOrders();
