<?php
// The program that first-profile.md profiles. With --batched it asks for a cart's stock in one call.

final class Stock
{
    /** Stands for a call to another service. */
    public function levels(array $items): array
    {
        usleep(2000);
        return array_fill_keys($items, 5);
    }
}

final class Cart
{
    public function __construct(private array $items, private Stock $stock)
    {
    }

    public function check(bool $batched): array
    {
        if ($batched) {
            return $this->stock->levels($this->items);
        }
        $levels = [];
        foreach ($this->items as $item) {
            $levels += $this->stock->levels([$item]);
        }
        return $levels;
    }
}

function search(array $titles, string $words): array
{
    $distances = [];
    foreach ($titles as $title) {
        $plain = preg_replace('/\W+/', ' ', $title);
        $distances[$title] = levenshtein($plain, $words);
    }
    asort($distances);
    return array_slice($distances, 0, 10);
}

$titles = array_map(fn ($number) => "Blue Teapot, Large (No. $number)", range(1, 5000));
for ($visit = 1; $visit <= 100; $visit++) {
    hotframe_begin('/cart');
    $cart = new Cart(array_slice($titles, 0, $visit % 50 === 0 ? 40 : 5), new Stock());
    $cart->check(in_array('--batched', $argv));
    hotframe_begin('/search');
    search($titles, 'Large Blue Teapot');
    hotframe_end();
}
