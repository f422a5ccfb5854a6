<?php

use App\Book;
use Illuminate\Contracts\View\View;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Route;

Route::get('/', fn (): string => 'Welcome');
Route::get('/books', fn (): View => view('books.list', ['books' => Book::limit(25)->get()]));
Route::get('/books/{slug}', fn (string $slug): View => view('books.page', ['book' => Book::where('slug', $slug)->firstOrFail()]));
Route::post('/books/{slug}', function (string $slug): string {
    dispatch((new App\Jobs\Remind())->onConnection('sync'));
    return 'Lent';
});
Route::prefix('readers')->group(function (): void {
    Route::get('{name}/{shelf?}', fn (string $name): string => 'A shelf')->where('name', '[a-z]+');
});
Route::get('/notice', function (): View {
    $compiler = app('blade.compiler');
    $compiler->compile($path = resource_path('views/notice.blade.php'));
    function_exists('opcache_invalidate') && opcache_invalidate($compiler->getCompiledPath($path), force: true);
    return view('notice');
});
Route::get('/inner', fn (): string => Route::dispatch(Request::create('/'))->getContent());
Route::get('/named/{id}', function (): string {
    function_exists('hotframe_route') && hotframe_route('my own name');
    return 'Named';
});
Route::get('/broken/{id}', fn (): string => throw new RuntimeException('torn page'));
Route::get('/stuck/{id}', fn (): int => sleep(60));
Route::prefix('old')->group(fn () => Route::fallback(fn (): string => abort(404)));
