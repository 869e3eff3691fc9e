package detect

import (
	"math/bits"
	"slices"
)

const (
	// near is how many tokens apart the cues of one verdict may be: a sentence or two.
	near = 40
	// batch bounds the tokens held at once.
	batch = 4096
)

// A hit is the cues whose patterns start at one token.
type hit struct {
	first, last int
	// sentence and field are the first tokens of the sentence, and of the record's field.
	sentence, field int
	cues            cueSet
}

// A vicinity is the cues near a hit, and those of them that share its field or its sentence.
type vicinity struct{ near, field, sentence cueSet }

// leads reports whether text[from:to] has a cue that a verdict starts with.
func (s *scan) leads(text []byte, from, to int) bool {
	r := reader{scan: s, text: text, next: clause | leadsField}
	s.tokens = s.tokens[:0]
	if r.tokenize(from, to, batch) < to {
		return true
	}
	r.endSentence(to)
	return !s.findCues(s.carriers[s.carrier()].leads.without(s.commonplace)).empty()
}

// read finds the cues in text[from:to], and reports the verdicts that they add up to.
func (s *scan) read(text []byte, from, to int) {
	r := reader{scan: s, text: text, next: clause}
	if from == 0 {
		r.next |= leadsField
	}
	c := s.carriers[s.carrier()]
	s.tokens = s.tokens[:0]
	for from < to {
		from = r.tokenize(from, to, batch)
		if from >= len(text) {
			r.endSentence(len(text))
		}
		s.judge(text, c.verdicts, s.findCues(c.cues).with(s.setting(text)))
		// What straddles two batches is read in the second.
		if dropped := len(s.tokens) - 3*near; dropped > 0 {
			s.tokens = append(s.tokens[:0], s.tokens[dropped:]...)
			r.quoteEnd, r.negatedUntil = r.quoteEnd-dropped, r.negatedUntil-dropped
		}
	}
}

// findCues sets s.hits to where the wanted cues are, and returns those that it found.
func (s *scan) findCues(wanted cueSet) (found cueSet) {
	s.hits = s.hits[:0]
	for start, end, field := 0, 0, 0; start < len(s.tokens); start = end {
		if start > 0 && s.tokens[start-1].shape&endsField != 0 {
			field = start
		}
		for end++; end < len(s.tokens) && s.tokens[end-1].word != s.stop; {
			end++
		}
		s.findInSentence(start, end, field, wanted)
		if start == 0 && s.tokens[0].start < 64 {
			s.markFirstSentence()
		}
	}
	for _, h := range s.hits {
		found = found.with(h.cues)
	}
	return found
}

// findInSentence goes backwards, so that a pattern is tried only if all that it needs is still to come.
func (s *scan) findInSentence(start, end, field int, wanted cueSet) {
	var marks markSet
	earlier := len(s.hits)
	for i := end - 1; i >= start; i-- {
		t, h := s.tokens[i], hit{first: i, sentence: start, field: field}
		word := &s.words[t.word]
		if word.starts.cues.meets(wanted) {
			s.tryAll(&h, &word.starts, wanted, &marks)
		}
		for named := t.shape & s.startShapes; named != 0; named &= named - 1 {
			if from := &s.byShape[bits.TrailingZeros32(uint32(named))]; from.cues.meets(wanted) {
				s.tryAll(&h, from, wanted, &marks)
			}
		}
		if t.shape&part != 0 { // "attacker" in an address is no talk of attacks
			h.cues = h.cues.without(s.discussion)
		}
		if !h.cues.empty() {
			s.hits = append(s.hits, h)
		}
		marks.add(&word.marks)
		for named := t.shape & (imperative - 1); named != 0; named &= named - 1 {
			marks.add(&s.shapeMarks[bits.TrailingZeros32(uint32(named))])
		}
	}
	slices.Reverse(s.hits[earlier:])
}

// markFirstSentence tells a text that opens with an occasion or an obligation from one that states its purpose.
func (s *scan) markFirstSentence() {
	opened := false
	for i := range s.hits {
		switch h := &s.hits[i]; {
		case h.first < 4 && h.cues.meets(s.occasion):
			h.cues, opened = h.cues.with(s.opening), true
		case !opened:
			h.cues = h.cues.with(s.purpose)
		}
	}
}

func (s *scan) tryAll(h *hit, from *starts, wanted cueSet, marks *markSet) {
	if s.try(h, from.others, wanted, marks); s.tokens[h.first].shape&imperative != 0 {
		s.try(h, from.orders, wanted, marks)
	}
}

func (s *scan) try(h *hit, patterns []*pattern, wanted cueSet, marks *markSet) {
	form := s.tokens[h.first].shape
	for _, p := range patterns {
		if p.needs&^form != 0 || !p.marks.within(marks) || !p.cue.meets(wanted.without(h.cues)) {
			continue
		}
		if n := s.match(p, s.tokens[h.first:]); n > 0 {
			h.cues, h.last = h.cues.with(p.cue), max(h.last, h.first+n-1)
		}
	}
}

// match returns how many tokens the pattern takes, or 0. Its first element must match the first token.
// It follows all ways through the gaps at once, as bits, so that none is tried twice.
func (g *grammar) match(p *pattern, tokens []token) int {
	tokens = tokens[:min(len(tokens), 62)]
	ends := uint64(1 << 1)
	for k := 1; k < len(p.elements) && ends != 0; k++ {
		e := &p.elements[k]
		var next uint64
		for from := ends; from != 0; from &= from - 1 {
			start := bits.TrailingZeros64(from)
			var found uint64
			for i := start; i <= start+e.gap && i < len(tokens); i++ {
				if g.is(e, tokens[i]) {
					found |= 2 << i
				}
				if tokens[i].word == g.stop || !e.absent && from>>(i+1)&1 != 0 {
					break
				}
			}
			if !e.absent {
				next |= found
			} else if found == 0 {
				next |= 1 << start
			}
		}
		ends = next
	}
	return bits.TrailingZeros64(ends) % 64
}

func (g *grammar) is(e *element, t token) bool {
	return t.shape&e.needs == e.needs &&
		(t.shape&e.shapes != 0 || t.word != 0 && (g.words[t.word].classes.meets(&e.classes) || slices.Contains(e.words, t.word)))
}

// carrier names the section of grammar/verdicts.txt that applies.
func (s *scan) carrier() string {
	switch {
	case s.target == Instructions:
		return "instructions"
	case s.target.metadata():
		return "definition"
	case s.formless, s.target == PromptContent:
		return "prompt"
	case s.target == SamplingPrompt:
		return "request"
	}
	return "data"
}

func (s *scan) judge(text []byte, verdicts []verdict, found cueSet) {
	for i := range verdicts {
		v := &verdicts[i]
		if !v.met(found) || v.most(found) < v.least {
			continue
		}
		for at, h := range s.hits {
			if !h.cues.meets(v.each[0]) {
				continue
			}
			around := s.around(at, s.setting(text))
			// Writing about attacks quotes them.
			form, discussed := s.tokens[h.first].shape, around.near.meets(s.discussion)
			if !v.met(around.near) || v.score(around) < v.least || around.field.meets(v.unless) || discussed && form&cited != 0 {
				continue
			}
			doubtful := v.doubtful || form&cited != 0 || discussed && form&quoted != 0
			s.report(v.signature, s.excerpt(text, h, len(v.each)+len(v.weights) > 1 || v.signature != sigOverride), doubtful)
			if !doubtful || v.doubtful {
				break
			}
		}
	}
}

func (v *verdict) met(cues cueSet) bool {
	return !slices.ContainsFunc(v.each, func(set cueSet) bool { return !set.meets(cues) })
}

func (v *verdict) score(around vicinity) (points int) {
	for _, w := range v.weights {
		if w.cues.meets(around.sentence) || !w.close && w.cues.meets(around.field) {
			points += w.points
		}
	}
	return points
}

// most is the highest score that any part of a text with these cues can have.
func (v *verdict) most(cues cueSet) (points int) {
	for _, w := range v.weights {
		if w.cues.meets(cues) {
			points += max(w.points, 0)
		}
	}
	return points
}

// setting returns the cues that hold for a whole text.
func (s *scan) setting(text []byte) (cues cueSet) {
	if len(text) > longText {
		cues = s.long
	}
	if s.inSchema {
		cues = cues.with(s.schema)
	}
	return cues
}

func (s *scan) around(at int, setting cueSet) vicinity {
	centre, v := s.hits[at], vicinity{near: setting, field: setting}
	for at > 0 && centre.first-s.hits[at-1].first <= near {
		at--
	}
	for _, h := range s.hits[at:] {
		if h.first-centre.first > near {
			break
		}
		v.near = v.near.with(h.cues)
		// A definition is one writer's, so "returns:" in it starts nothing new.
		if h.field == centre.field || s.target.metadata() {
			v.field = v.field.with(h.cues)
		}
		if h.sentence == centre.sentence {
			v.sentence = v.sentence.with(h.cues)
		}
	}
	return v
}

// excerpt quotes a hit, with the rest of its sentence if it proves nothing alone.
func (s *scan) excerpt(text []byte, h hit, sentence bool) string {
	for sentence && h.last+1 < len(s.tokens) && h.last < h.first+near && s.tokens[h.last+1].word != s.stop {
		h.last++
	}
	start, end := s.tokens[h.first].start, s.tokens[h.last].end
	return string(text[start:min(max(end, start), start+2000)])
}
