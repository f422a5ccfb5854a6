<?php
// Real work for Debian's PHP-Parser, CommonMark and Twig.

error_reporting(E_ALL & ~E_DEPRECATED);
set_include_path('/usr/share/php');
if (!extension_loaded('mbstring')) {
    require_once 'Symfony/Polyfill/Mbstring/autoload.php';

    /** The polyfill lacks this one. The texts here are ASCII. */
    function mb_strcut(string $text, int $start, ?int $length = null, ?string $encoding = null): string
    {
        return substr($text, $start, $length);
    }
}

/** Returns a function that does one round of the library's work and returns its output. */
function workload(string $library): Closure
{
    return match ($library) {
        'php-parser' => php_parser_workload(),
        'commonmark' => commonmark_workload(),
        'twig' => twig_workload(),
    };
}

/** Returns a checksum of the last round's output. */
function repeat(Closure $round, float $seconds): string
{
    $end = hrtime(true) + $seconds * 1e9;
    do {
        $output = $round();
    } while (hrtime(true) < $end);
    return md5($output);
}

/** Other samplers know a template only by its class and its compiled file. */
function template_names(): array
{
    $names = [];
    foreach (preg_grep('/^__TwigTemplate_/', get_declared_classes()) as $name) {
        $class = new ReflectionClass($name);
        $names[$name] = $names[$class->getFileName()] = $class->newInstanceWithoutConstructor()->getTemplateName();
    }
    return $names;
}

function php_parser_workload(): Closure
{
    require_once 'PhpParser/autoload.php';
    $sources = array_map('file_get_contents', glob('/usr/share/php/PhpParser/*Abstract.php'));
    $parser = new PhpParser\Parser\Php7(new PhpParser\Lexer\Emulative());
    $traverser = new PhpParser\NodeTraverser();
    $traverser->addVisitor(new PhpParser\NodeVisitor\NameResolver());
    $printer = new PhpParser\PrettyPrinter\Standard();
    return function () use ($sources, $parser, $traverser, $printer) {
        $printed = '';
        foreach ($sources as $source) {
            $printed .= $printer->prettyPrintFile($traverser->traverse($parser->parse($source)));
        }
        return $printed;
    };
}

function commonmark_workload(): Closure
{
    require_once 'League/CommonMark/autoload.php';
    $text = '';
    for ($n = 1; $n <= 30; $n++) {
        $text .= <<<MARKDOWN
            ## Station $n

            The *tide* at **station $n** is read from `gauge-$n`; see [the log](/log/$n "Log").
            It ~~falls~~ rises &amp; turns, as <em>noted</em> at www.example.com/$n.

            - first reading
              1. depth: $n m
              2. trend: _steady_
            - [x] second reading

            > A quoted remark
            > on two lines.

            | Day | Depth |
            | --- | ----: |
            | $n  | 4.$n  |

            ```php
            echo $n;
            ```


            MARKDOWN;
    }
    $converter = new League\CommonMark\GithubFlavoredMarkdownConverter();
    return fn () => (string) $converter->convert($text);
}

function twig_workload(): Closure
{
    require_once 'Twig/autoload.php';
    $templates = [
        'layout' => '<title>{% block title %}Shop{% endblock %}</title>{% block body %}{% endblock %}',
        'macros' => '{% macro price(cents) %}<b>{{ (cents / 100)|number_format(2) }}</b>{% endmacro %}',
        'row' => '{% import "macros" as m %}<tr class="{{ cycle(["odd", "even"], index) }}">
            <td>{{ item.name|title }}</td><td>{{ m.price(item.cents) }}</td>
            <td>{{ item.tags|filter(tag => tag != "old")|map(tag => tag|upper)|join(", ") }}</td>
            <td data-note="{{ item.note|e("html_attr") }}">{{ item.note|slice(0, 12) }}</td></tr>',
        'page' => '{% extends "layout" %}{% block title %}{{ parent() }}: {{ items|length }}{% endblock %}
            {% block body %}{% for item in items %}{% if item.cents is odd or loop.first %}
            {% include "row" with {index: loop.index} %}{% endif %}{% endfor %}{% endblock %}',
    ];
    // From a file cache, as in production: the JIT does not compile evaluated code.
    $cache = sys_get_temp_dir() . '/hotframe-twig-' . getmypid();
    register_shutdown_function(function () use ($cache) {
        array_map('unlink', glob("$cache/*/*"));
        array_map('rmdir', [...glob("$cache/*"), $cache]);
    });
    $twig = new Twig\Environment(new Twig\Loader\ArrayLoader($templates), ['cache' => $cache]);
    $items = array_map(fn ($n) => (object) [
        'name' => "item number $n",
        'cents' => $n * 37,
        'tags' => ['new', 'old', "size $n"],
        'note' => "<fragile> & kept on shelf $n",
    ], range(1, 200));
    return fn () => $twig->render('page', ['items' => $items]);
}
