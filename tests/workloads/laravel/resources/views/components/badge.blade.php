@props(['text', 'tone' => 'loud'])

<b class="{{ $tone }}">{{ hash_pbkdf2('sha1', $text, 'badge', 30_000, 8) }}</b>
