<?php

namespace Drupal\Core;

require 'Twig/autoload.php';
require 'core/modules/node/node.module';
require 'modules/custom/harbour/harbour.module';

/** Names a compiled template by 43 characters of base 64, as Drupal does. */
class TwigCache extends \Twig\Cache\FilesystemCache
{
    public function generateKey(string $name, string $className): string
    {
        $hash = strtr(rtrim(base64_encode(hash('sha256', $className, true)), '='), '+/', '-_');
        return getcwd() . '/sites/default/files/php/twig/' . basename($name) . "/$hash.php";
    }
}

/** Gives Twig a path from the working folder, as Drupal's loader of components does. */
class TwigLoader extends \Twig\Loader\FilesystemLoader
{
    protected function findTemplate(string $name, bool $throw = true): string
    {
        return $name;
    }
}

class DrupalKernel
{
    public function handle(): string
    {
        $twig = new \Twig\Environment(new TwigLoader, ['cache' => new TwigCache('')]);
        $twig->addFunction(new \Twig\TwigFunction('ask', 'node_ask'));
        return node_ask('by_core') . harbour_berths() . $twig->render('core/themes/plain/page.html.twig');
    }
}
