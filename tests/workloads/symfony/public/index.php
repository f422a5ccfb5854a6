<?php

use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\HttpFoundation\{Request, RequestStack, Response};
use Symfony\Component\HttpKernel\Controller\ControllerResolver;
use Symfony\Component\HttpKernel\Event\{ExceptionEvent, RequestEvent};
use Symfony\Component\HttpKernel\EventListener\RouterListener;
use Symfony\Component\HttpKernel\{HttpKernel, KernelEvents};
use Symfony\Component\Routing\Matcher\UrlMatcher;
use Symfony\Component\Routing\{RequestContext, Route, RouteCollection};

require 'Symfony/Component/HttpKernel/autoload.php';
require 'Symfony/Component/Routing/autoload.php';
require 'Twig/autoload.php';

function render(string $template, array $values, bool $cached = true): Response
{
    $root = dirname(__DIR__);
    $twig = new Twig\Environment(new Twig\Loader\FilesystemLoader("$root/templates"), ['cache' => $cached ? "$root/var/cache/twig" : false]);
    $twig->addFilter(new Twig\TwigFilter('knead', 'knead'));
    return new Response($twig->render($template, $values));
}

function knead(string $dough): string
{
    return hash_pbkdf2('sha1', $dough, 'salt', 30_000, 8);
}

$routes = new RouteCollection();
$add = fn (string $name, string $path, Closure $controller) => $routes->add($name, new Route($path, ['_controller' => $controller]));
$add('loaf_show', '/loaves/{loaf}', fn (string $loaf): Response => render('loaf.html.twig', ['loaf' => $loaf]));
$add('loaf_preview', '/preview/{loaf}', fn (string $loaf): Response => render('loaf.html.twig', ['loaf' => $loaf], cached: false));
$add('staff_rota', '/staff/{day}', fn (): Response => new Response('Rota'));
$add('error_page', '/error', fn (): Response => new Response('Sold out', 404));
$add('oven_wait', '/stuck/{id}', fn (): int => sleep(60));
$add('oven_fire', '/fire', fn (): Response => throw new DomainException('smoke'));
// Drupal's router hands over the route itself.
$add('entity.node.canonical', '/node/{node}', fn (): Response => new Response('A node'));
$routes->get('entity.node.canonical')->setDefault('_route_object', new Route('/node/{node}'));

$requests = new RequestStack();
$events = new EventDispatcher();
$kernel = new HttpKernel($events, new ControllerResolver(), $requests);
$events->addSubscriber(new RouterListener(new UrlMatcher($routes, new RequestContext()), $requests, debug: false));
// As a firewall does, after routing and before any controller.
$events->addListener(KernelEvents::REQUEST, function (RequestEvent $event): void {
    if ($event->getRequest()->attributes->get('_route') === 'staff_rota') {
        $event->setResponse(new Response('Staff only', 403));
    }
});
$events->addListener(KernelEvents::EXCEPTION, function (ExceptionEvent $event) use ($kernel): void {
    $page = $kernel->handle(Request::create('/error'), HttpKernel::SUB_REQUEST);
    $event->setResponse($event->getThrowable() instanceof DomainException ? $page->setStatusCode(500) : $page);
});
$kernel->handle(Request::createFromGlobals())->send();
