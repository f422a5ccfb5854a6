@php
    $label = fn (): string => hash_pbkdf2('md5', $book->slug, 'label', 30_000, 8);
@endphp
{{ $book->slug }}
<i>{{ $label() }}</i>
