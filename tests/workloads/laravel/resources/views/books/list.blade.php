@extends('frame')

@section('body')
    @foreach ($books as $book)
        <h2>{{ $book->slug }}</h2>
        <p>Lent {{ $book->loans()->count() }} times</p>
    @endforeach
@endsection
