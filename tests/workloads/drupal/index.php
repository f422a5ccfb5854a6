<?php
// Laid out as a Drupal site whose root is its document root.

require __DIR__ . '/core/lib/Drupal/Core/DrupalKernel.php';
echo (new Drupal\Core\DrupalKernel)->handle();
