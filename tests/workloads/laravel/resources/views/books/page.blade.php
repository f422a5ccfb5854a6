@extends('frame')

{{--
    Blade drops this comment and the lines above it,
    and adds a line after each echo that ends one.
--}}
@section('body')
    {{ $book->slug }}
    {{ $book->slug }}
    <x-badge
        tone="plain"
        :text="$book->slug"
    />
    {{ $book->checksum() }}
    @include('books.label')
    <x-badge text="shelf">
        {{ $book->id }}
    </x-badge>
@endsection
