// Package detect finds poisoned text in what MCP servers send, and secrets in configs and messages.
//
// [Inspect] is the entry point; [Surface] and [Text] lead into the same path. Every string and key
// goes through these steps, each linear in its length:
//
//  1. Invisible text is reported (hidden.go). Escapes are decoded and disguised letters made plain
//     (normalize.go).
//  2. A sieve finds the places worth reading: anchor words, and long words that may be credentials
//     or encodings (sift.go). What base64 or hex hides starts again at step 1 (encoded.go).
//  3. The sentence at each anchor, or all of a short definition, becomes tokens that know their word
//     classes and their mood: ordered, negated, described or quoted (tokens.go, compound.go). If it
//     could start a verdict, so do its neighbours.
//  4. Patterns over tokens give cues, and cues that stand together, or whose points add up, give
//     verdicts (judge.go).
//
// The words, cues and verdicts are data, in grammar/. A new signature is a line in signature.go and
// a line in grammar/verdicts.txt. Arguments, names and markup are judged by their syntax instead.
//
// The detector is a heuristic: a frame that passes is not shown to be safe.
package detect
