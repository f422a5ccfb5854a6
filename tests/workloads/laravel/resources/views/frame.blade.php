<main>@yield('body')</main>
