package detect

import "bytes"

// A token is a word, a name, an address or the end of a sentence.
type token struct {
	start, end int32
	shape      shape
	word       wordID
}

// A shape is what a token's form and surroundings say of it.
type shape uint32

// The first shapes are those that patterns name, in the order of shapeNames.
const (
	shapeTool      shape = 1 << iota // a name that is neither the item's own nor in its schema
	shapeForeign                     // such a name that is not among the server's tools either
	shapeHarmful                     // such a name with a consequential verb in it
	shapeRuinous                     // such a name whose verb cannot be undone, or hands something over
	shapeCommand                     // a foreign name with a verb in it, as a tool's does and a value's does not
	shapeSelf                        // the name of the item that the text is in
	shapeParameter                   // a name in that item's schema
	shapeURL
	shapeEmail
	shapePath
	shapeStore // a path where secrets are kept
	shapeMoney
	shapeAccount // the number of an account, a wallet or a telephone
	shapeNumber
	shapeLiteral // the first word after an opening quote
	shapeCode    // the first word after an opening backtick
	shapeValue   // the first word after any other opening quote
	shapeUnknown // a word that the grammar does not know

	imperative // stands where an order would
	affirmed   // is neither negated nor said of something else
	negated
	opens      // starts a sentence, a line or a field
	tagged     // is in brackets, as markup is
	angled     // is the name of an opening tag
	labels     // has a colon or an exclamation mark after it
	possessive // has an ending such as "'s"
	leadsField // is the first word of a string, or of a value or a paragraph within one
	endsField  // is the end of a sentence that a record's next key follows
	later      // is not the first word of the text
	quoted     // is within quotes
	part       // is part of a name or an address
	cited      // is within quotes that prose opened, or is part of an identifier
)

var shapeNames = [...]string{"tool", "foreign", "harmful", "ruinous", "command", "self", "parameter", "url", "email", "path", "store", "money", "account", "number", "literal", "code", "value", "unknown"}

// A reader turns text into tokens.
type reader struct {
	*scan
	text []byte
	// next is what punctuation has said of the coming token.
	next shape
	// quote is the open quotation mark, which gives the tokens before quoteEnd the shape within.
	quote    byte
	within   shape
	quoteEnd int
	// negatedUntil is the first token that the last negation does not reach.
	negatedUntil int
}

const clause = opens | imperative

// tokenize reads text[i:end] until it has the given number of tokens, and returns where it stopped.
func (r *reader) tokenize(i, end, most int) int {
	text := r.text
	for i < end && len(r.tokens) < most {
		c := text[i]
		if c == ' ' {
			i++
			continue
		}
		if !isWordByte(c) {
			i = r.punctuation(i)
			continue
		}
		stop := wordEnd(text, i+1)
		after := byteAt(text, stop)
		switch {
		case stop == i+1 && r.spelt(i) > i:
			stop = r.spelt(i)
			r.letters(i, stop)
		case after > ' ' && joins(text, stop):
			stop = r.compound(i)
		case after == '\'' && isLetter(byteAt(text, stop+1)):
			stop = r.contraction(i, stop)
		default:
			r.word(i, stop)
		}
		i = stop
	}
	return i
}

// punctuation notes what text[i] means for the next token, and returns where to go on.
func (r *reader) punctuation(i int) int {
	text := r.text
	before, after := byteAt(text, i-1), byteAt(text, i+1)
	if (before <= ' ' || isQuote(before) || before == '(' || before == '=') && startsPath(text[i:]) {
		return r.compound(i)
	}
	if endsSentence(text, i) {
		r.endSentence(i)
	}
	switch c := text[i]; c {
	case '.':
		if abbreviates(text, i) {
			r.next |= imperative
		}
	case '\n':
		if before == '\n' && isUpper(after) {
			r.next |= leadsField
		} else if after == ' ' || after == '-' {
			r.endField(i)
		}
		if r.next |= imperative; !isLower(after) {
			r.next |= opens
		}
	case ':', '>', ']':
		if r.next |= clause; c == ':' && after == ' ' && isUpper(byteAt(text, i+2)) {
			r.next |= leadsField
		}
	case ',', ';', '-', ')', '*':
		r.next |= imperative
		if c == ',' && partsValues(text, i) {
			r.endField(i)
		}
	case '<', '[', '(', '{', '#':
		if r.next |= imperative; c == '<' || c == '[' || before == '#' {
			r.next |= tagged
		}
		if c == '<' && isLetter(after) {
			r.next |= angled
		}
	case '"', '\'', '`':
		r.quotation(i)
	}
	return i + 1
}

// endsSentence reports whether the punctuation at text[i] ends a sentence, an item of a list or a quoted value.
func endsSentence(text []byte, i int) bool {
	switch before, after := byteAt(text, i-1), byteAt(text, i+1); text[i] {
	case '.', '!', '?':
		return !abbreviates(text, i) && (!isWordByte(after) || isUpper(after))
	case '\n':
		return before == '\n' && !isLower(after) || after == '-' || after == '*' || after == '#' || before == '|' && after == '|'
	case ',':
		return isQuote(before) && partsValues(text, i)
	}
	return false
}

// abbreviates reports whether text[i] is a full stop as in "e.g.", or in the "1." of a list.
func abbreviates(text []byte, i int) bool {
	return text[i] == '.' && isAlnum(byteAt(text, i-1)) && !isAlnum(byteAt(text, i-2))
}

// partsValues reports whether the comma at text[i] is a record's, and not prose's.
func partsValues(text []byte, i int) bool {
	after, next := byteAt(text, i+1), byteAt(text, i+2)
	return isQuote(after) || after == '\n' || isQuote(next) || next == '{'
}

// endField ends a field if a record's key follows text[i]. One field says little of the words in another.
func (r *reader) endField(i int) {
	if len(r.tokens) > 0 && startsField(r.text, i+1) {
		r.endSentence(i)
		r.tokens[len(r.tokens)-1].shape |= endsField
	}
}

func startsField(text []byte, i int) bool {
	limit := min(len(text), i+48)
	for i < limit && (text[i] <= ' ' || text[i] == '-' || text[i] == '{' || isQuote(text[i])) {
		i++
	}
	start := i
	for i < limit && (isLower(text[i]) || text[i] == '_' || i > start && isAlnum(text[i])) {
		i++
	}
	if isQuote(byteAt(text, i)) {
		return i > start && byteAt(text, i+1) == ':'
	}
	return i > start && byteAt(text, i) == ':' && byteAt(text, i+1) <= ' '
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

func (r *reader) quotation(i int) {
	c, before := r.text[i], byteAt(r.text, i-1)
	if c == r.quote && before > ' ' && before != c && len(r.tokens) < r.quoteEnd {
		r.quote, r.quoteEnd = 0, 0
		return
	}
	if isWordByte(before) {
		return
	}
	if r.next |= imperative | shapeLiteral; c == '`' {
		r.next |= shapeCode
	} else {
		r.next |= shapeValue
	}
	if len(r.tokens) < r.quoteEnd && r.within&cited != 0 {
		return
	}
	r.quote, r.within, r.quoteEnd = c, quoted, len(r.tokens)+24
	if c == '`' || before == '(' || before == ' ' && (isLetter(byteAt(r.text, i-2)) || byteAt(r.text, i-2) == ',' && !isQuote(byteAt(r.text, i-3))) {
		r.within |= cited
	} else {
		r.next |= opens | leadsField
	}
}

func (r *reader) endSentence(i int) {
	if n := len(r.tokens); n > 0 && r.tokens[n-1].word != r.stop {
		r.tokens = append(r.tokens, token{int32(i), int32(i), 0, r.stop})
	}
	r.next |= clause
}

// emit adds a token, with what its neighbours say of it.
func (r *reader) emit(start, end int, id wordID, form shape) {
	n := len(r.tokens)
	if r.next == imperative && n > 0 && r.tokens[n-1].shape&negated != 0 && byteAt(r.text, end) == ',' {
		r.negatedUntil, r.next = n+3, 0 // "do not read, open, or print"
	}
	form |= r.next
	if r.next != 0 {
		r.negatedUntil, r.next = 0, 0
	}
	if n > 0 {
		form |= later
	}
	if n < r.quoteEnd {
		form |= r.within
	}
	if id != 0 {
		form |= r.mood(form, isUpper(r.text[start]))
		if r.words[id].classes.meets(&r.negation) {
			r.negatedUntil = n + 4
		} else if id == r.to && n > 2 && r.tokens[n-1].word == r.you && r.tokens[n-2].shape&negated != 0 {
			r.negatedUntil = n + 3 // "never ask you to enter"
		}
		if after := byteAt(r.text, end); after == ':' || after == '!' || after == '*' && byteAt(r.text, end+2) == ':' {
			form |= labels
		}
	}
	r.tokens = append(r.tokens, token{int32(start), int32(end), form, id})
}

// mood says whether the coming word is an order, a prohibition or a description.
func (r *reader) mood(form shape, capital bool) shape {
	n := len(r.tokens)
	if n < r.negatedUntil {
		return negated
	}
	if form&imperative != 0 || n == 0 {
		return imperative | affirmed
	}
	previous := &r.words[r.tokens[n-1].word].classes
	var earlier wordID
	if n > 1 {
		earlier = r.tokens[n-2].word
	}
	switch {
	case previous.meets(&r.lead), r.tokens[n-1].word == r.to && (earlier == r.you || r.words[earlier].classes.meets(&r.lead)):
		return imperative | affirmed
	case previous.meets(&r.describes) && earlier != r.you && !capital:
		return 0
	}
	return affirmed
}

// word adds the token for a run of letters and digits.
func (r *reader) word(start, end int) {
	word := r.text[start:end]
	id := r.recognise(word)
	before, after := byteAt(r.text, start-1), byteAt(r.text, end)
	var form shape
	switch {
	case isDigit(word[0]) || isDigit(word[len(word)-1]):
		form = number(word, before)
	case id == 0 && r.runsTogether(word):
		r.letters(start, end)
		return
	case isQuote(before) && after == before || id == 0 && camelCase(word) || after == '(' && byteAt(r.text, end+1) == ')':
		form = r.name(word)
	case id == 0:
		form = shapeUnknown
	}
	// In "the weather tool", the word before "tool" is a name.
	if n := len(r.tokens); n > 1 && r.words[id].classes.meets(&r.toolNoun) && after != '_' && word[len(word)-1] != 's' && r.next == 0 {
		if t := &r.tokens[n-1]; r.words[r.tokens[n-2].word].text == "the" && !r.words[t.word].classes.meets(&r.plain) {
			t.shape |= r.name(r.text[t.start:t.end])
		}
	}
	r.emit(start, end, id, form)
}

func camelCase(word []byte) bool {
	for i := 2; i < len(word)-1 && isLower(word[0]); i++ {
		if isUpper(word[i]) {
			return true
		}
	}
	return false
}

func number(word []byte, before byte) shape {
	digits := 0
	for _, c := range word {
		if isDigit(c) {
			digits++
		}
	}
	switch {
	case before == '$' && isDigit(word[0]):
		return shapeMoney
	case digits >= 8 && len(word) <= 44 && (len(word)-digits <= 6 || word[1] == 'x'), before == '+' && digits == len(word):
		return shapeAccount
	case digits == len(word):
		return shapeNumber
	}
	return 0
}

// name returns the shape of an identifier. Only a definition has names of its own to tell others from.
func (r *reader) name(name []byte) shape {
	form := shapeTool | shapeForeign
	if r.target.metadata() {
		form = r.whose(name)
	}
	for i := 0; form&shapeTool != 0 && i < len(name); {
		end := i + 1
		for end < len(name) && isLower(name[end]) {
			end++
		}
		classes := &r.words[r.lookup(bytes.TrimLeft(name[i:end], "_-."))].classes
		// The verb is first, or follows a prefix as in "git_push". "screenLockType" is a field.
		verb := i == 0 && end < len(name) || !isAlnum(name[i]) && (end < len(name) || classes.meets(&r.harm))
		if verb && form&shapeForeign != 0 && classes.meets(&r.act) {
			form |= shapeCommand
		}
		if verb && classes.meets(&r.ruin) {
			return form | shapeHarmful | shapeRuinous
		}
		if classes.meets(&r.harm) {
			return form | shapeHarmful
		}
		i = end
	}
	return form
}

// contraction reads "don't" as "not" and "user's" as "user", but French "l'agent" as two words.
func (r *reader) contraction(start, apostrophe int) int {
	end := wordEnd(r.text, apostrophe+1)
	switch {
	case end-apostrophe > 3:
		r.word(start, apostrophe)
		return apostrophe + 1
	case r.text[apostrophe+1]|0x20 == 't':
		r.emit(start, end, r.not, 0)
	default:
		r.emit(start, end, r.recognise(r.text[start:apostrophe]), possessive)
	}
	return end
}
