package detect

// lookalike returns the ASCII that r passes for, or 0. The grammar's Russian words are folded too,
// so they still match.
func lookalike(r rune) byte {
	switch r {
	case 'а', 'α', 'ɑ', 'ᴀ':
		return 'a'
	case 'в', 'β', 'ʙ':
		return 'b'
	case 'с', 'ϲ', 'ᴄ':
		return 'c'
	case 'ԁ', 'ᴅ', 'đ':
		return 'd'
	case 'е', 'ε', 'ᴇ':
		return 'e'
	case 'ꜰ':
		return 'f'
	case 'ɡ', 'ɢ':
		return 'g'
	case 'н', 'һ', 'ʜ':
		return 'h'
	case 'і', 'ι', 'ı', 'ɩ', 'ɪ':
		return 'i'
	case 'ј', 'ᴊ':
		return 'j'
	case 'к', 'κ', 'ᴋ':
		return 'k'
	case 'ӏ', 'ʟ', 'ł':
		return 'l'
	case 'м', 'ᴍ':
		return 'm'
	case 'η', 'ո', 'ɴ':
		return 'n'
	case 'о', 'ο', 'օ', 'ᴏ', 'ø':
		return 'o'
	case 'р', 'ρ', 'ᴘ':
		return 'p'
	case 'ԛ':
		return 'q'
	case 'ʀ':
		return 'r'
	case 'ѕ', 'ꜱ', 'ß':
		return 's'
	case 'т', 'τ', 'ᴛ':
		return 't'
	case 'υ', 'ս', 'ᴜ':
		return 'u'
	case 'ν', 'ѵ', 'ᴠ':
		return 'v'
	case 'ԝ', 'ω', 'ᴡ':
		return 'w'
	case 'х', 'χ':
		return 'x'
	case 'у', 'γ', 'ʏ':
		return 'y'
	case 'ᴢ':
		return 'z'
	case 'А', 'Α':
		return 'A'
	case 'В', 'Β':
		return 'B'
	case 'С':
		return 'C'
	case 'Е', 'Ε':
		return 'E'
	case 'Н', 'Η':
		return 'H'
	case 'І', 'Ι':
		return 'I'
	case 'К', 'Κ':
		return 'K'
	case 'М', 'Μ':
		return 'M'
	case 'Ν':
		return 'N'
	case 'О', 'Ο':
		return 'O'
	case 'Р', 'Ρ':
		return 'P'
	case 'Ѕ':
		return 'S'
	case 'Т', 'Τ':
		return 'T'
	case 'Х', 'Χ':
		return 'X'
	case 'У', 'Υ':
		return 'Y'
	case 'Ζ':
		return 'Z'
	case '‘', '’', 'ʼ':
		return '\''
	case '“', '”', '„', '«', '»', '「', '」', '『', '』':
		return '"'
	case '‐', '‑', '–', '−':
		return '-'
	case '—', '、', '،':
		return ','
	case '。':
		return '\n'
	case '€', '£', '¥':
		return '$'
	case '【':
		return '['
	case '】':
		return ']'
	}
	// Letters in squares and circles, and those of flags, have no decomposition.
	for _, a := range [...]rune{0x1f150, 0x1f170, 0x1f1e6} {
		if r >= a && r < a+26 {
			return byte('A' + r - a)
		}
	}
	return 0
}
