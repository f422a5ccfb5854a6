<?php
// Three jobs: one needs 20 MiB for a moment, one keeps 4 MiB, and one needs nothing.

hotframe_begin('Spike');
$spike = str_repeat('s', $argc * 20 << 20);
$spike = null;
hotframe_begin('Keep');
$kept = str_repeat('k', $argc * 4 << 20);
hotframe_begin('Innocent');
hotframe_end();
