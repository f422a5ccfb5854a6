// Written by tests/bench/routes/letter_pairs.py.
#pragma once

#include <array>
#include <string_view>

namespace hotframe::route {

// What a letter (the column) costs after another (the row), in half bits above 'a'. The first row
// and the first column are the edge of a word.
inline constexpr std::array<std::string_view, 27> kLetterPairs{
    "wijhjjjklimmljjkhpihilklotq",  // edge
    "iokijtolrkpnhigvkqghgllpqmp",  // a
    "kfkrrfuruhnufsrgmwikqiuuwmt",  // b
    "igwmpgppgjsjjpufwtjmgkwwpom",  // c
    "ehqnmeopsgsolrmiowkjslrrwnq",  // d
    "flokinnmrmqojkgpmqfgionnlpo",  // e
    "gfsvrijmufwuiuufuwinkhvuwnu",  // f
    "eisvnfvllhvukmljuoikojutwqv",  // g
    "ggrutettvgwvnoohjnjnikwqwnv",  // h
    "jjnijhlkwupoikehmrlhiqlupwm",  // i
    "iftnmforvmwlqnkgjwugqhqhwwq",  // j
    "gglrqfrlphrnjrlgrwjijkpowou",  // k
    "ggoqlfqqugtpgpphqwpkkiouwkt",  // l
    "hgkssfnmugwtkjohhwskmkvvwmw",  // m
    "fhrjhhngritnqslkrtrhgmotrnq",  // n
    "hmmkknmmslsniiekkrgjjjmjrrp",  // o
    "gfulnhroiiwoiuohiwgmjjoowqw",  // p
    "ivwwwwwwwuwwewwwwwiswcwwwww",  // q
    "gfomlfomshwnnlkhnwkjjkorwmo",  // r
    "dkqkqgqpljummmqkjophfkoqrop",  // s
    "fhsoufssigstporinwhjkktqrmr",  // t
    "mkjjlhnlujpohigpjwgghrqqsvq",  // u
    "jeuwudwlvfwvpwsgmwoptpqwwtw",  // v
    "gfrplguvjfwlptlilwljlowjwju",  // w
    "emwhwgvwjhwwjhwpiwwjfprwoow",  // x
    "clojnlpnslnnlikmjwmhmqvluwo",  // y
    "gfpmoevpshrmnnkhpwpqnivmwjj",  // z
};

}  // namespace hotframe::route
