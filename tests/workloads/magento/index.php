<?php
// A stand-in for the routers of Magento 2, and under /old of Magento 1: the classes that the agent knows, and their checks.

namespace Magento\Framework\App {
    interface ActionInterface {}

    class ActionFactory
    {
        public function create(string $class): ActionInterface
        {
            return is_subclass_of($class, ActionInterface::class) ? new $class : throw new \LogicException;
        }
    }

    class Forward implements ActionInterface {}
}

namespace Shop\Controller\Product {
    class View implements \Magento\Framework\App\ActionInterface {}
}

namespace Shop\Controller\Noroute {
    class Index implements \Magento\Framework\App\ActionInterface {}
}

namespace {
    class Mage_Core_Controller_Varien_Action
    {
        public function dispatch(string $action): void
        {
            $this->{method_exists($this, "{$action}Action") ? "{$action}Action" : 'norouteAction'}();
        }

        public function norouteAction(): void
        {
            http_response_code(404);
        }
    }

    class Shop_CartController extends Mage_Core_Controller_Varien_Action
    {
        public function addItemAction(): void {}
    }

    $path = $_SERVER['REQUEST_URI'];
    $factory = new Magento\Framework\App\ActionFactory;
    if (str_starts_with($path, '/old/')) {
        (new Shop_CartController)->dispatch(basename($path));
    } elseif ($path === '/red-scarf.html') {
        $factory->create(Magento\Framework\App\Forward::class);
        $factory->create(Shop\Controller\Product\View::class);
    } else {
        $factory->create(Shop\Controller\Noroute\Index::class);
        http_response_code(404);
    }
}
