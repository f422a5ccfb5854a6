<?php

namespace App;

class Loan extends \Illuminate\Database\Eloquent\Model
{
}
