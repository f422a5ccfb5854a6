<?php

namespace App;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Database\Eloquent\Relations\HasMany;

class Book extends Model
{
    public function loans(): HasMany
    {
        return $this->hasMany(Loan::class);
    }

    public function checksum(): string
    {
        return hash_pbkdf2('sha1', $this->slug, 'shelf', 30_000, 8);
    }
}
