package detect

import (
	"cmp"
	_ "embed" // for the grammar's files
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Each file explains its own notation.
var (
	//go:embed grammar/words.txt
	wordsFile string
	//go:embed grammar/cues.txt
	cuesFile string
	//go:embed grammar/verdicts.txt
	verdictsFile string
)

// A grammar is the compiled form of the three files.
type grammar struct {
	lexicon
	classes    map[string]classSet
	members    [128][]wordID
	cues       map[string]cueSet
	marks      map[string]markSet
	shapeMarks [len(shapeNames)]markSet
	// byShape are the patterns that start with a shape, which is among startShapes.
	byShape     [len(shapeNames)]starts
	startShapes shape
	carriers    map[string]*carrier

	// These are what the code itself asks of words and cues.
	anchor, label, definitionAnchor, secretLead, markup, lead, negation, describes, act, harm, ruin, cancel, contextName, harvestName, ownContext, modelTopic, toolNoun, plain classSet
	discussion, opening, purpose, occasion, commonplace, long, schema                                                                                                          cueSet
	stop, not, you, to                                                                                                                                                         wordID
}

// A cueSet has a bit for each cue.
type cueSet struct{ x, y, z uint64 }

func (a cueSet) with(b cueSet) cueSet    { return cueSet{a.x | b.x, a.y | b.y, a.z | b.z} }
func (a cueSet) without(b cueSet) cueSet { return cueSet{a.x &^ b.x, a.y &^ b.y, a.z &^ b.z} }
func (a cueSet) meets(b cueSet) bool     { return a.x&b.x|a.y&b.y|a.z&b.z != 0 }
func (a cueSet) empty() bool             { return a == cueSet{} }

// A pattern is one wording of a cue.
type pattern struct {
	cue cueSet
	// needs is the first element's, kept here because most tries end with it.
	needs shape
	// marks has the bit of each element. Text that lacks one cannot match.
	marks    markSet
	elements []element
}

// starts are the patterns that a token can start. Most need an order, which few tokens are.
type starts struct {
	cues           cueSet
	orders, others []*pattern
}

func (s *starts) add(p *pattern) {
	list := &s.others
	if p.needs&imperative != 0 {
		list = &s.orders
	}
	if n := len(*list); n == 0 || (*list)[n-1] != p {
		*list, s.cues = append(*list, p), s.cues.with(p.cue)
	}
}

// An element matches one token: a word of its classes, one of its words, or a token of its shapes.
type element struct {
	choices string
	classes classSet
	words   []wordID
	shapes  shape
	// needs must all be true of the token.
	needs shape
	// gap is how many tokens may come before it.
	gap int
	// absent says that no such token may come next, or within the gap.
	absent bool
}

// A verdict is a signature's finding, when cues stand near each other.
type verdict struct {
	signature string
	doubtful  bool
	// each holds sets of cues, and one cue of every set must be there. The first is what is quoted.
	each   []cueSet
	unless cueSet
	// least is what the weights of the cues that are there must add up to.
	least   int
	weights []weight
}

func (v *verdict) cues() cueSet {
	cues := v.unless
	for _, set := range v.each {
		cues = cues.with(set)
	}
	for _, w := range v.weights {
		cues = cues.with(w.cues)
	}
	return cues
}

// A weight counts once, if any of its cues is there.
type weight struct {
	cues   cueSet
	points int
	// close says that only the sentence of the verdict's first cue counts.
	close bool
}

// A carrier is the verdicts on one kind of text.
type carrier struct {
	verdicts []verdict
	// cues are all that the verdicts ask about, and leads those that they start with.
	cues, leads cueSet
}

var loadGrammar = sync.OnceValue(compile)

func compile() *grammar {
	g := &grammar{classes: map[string]classSet{}, cues: map[string]cueSet{}, marks: map[string]markSet{}, carriers: map[string]*carrier{}}
	g.words = make([]wordInfo, 1, 4096)
	g.stop, g.not, g.you, g.to = g.define([]byte(".")), g.define([]byte("not")), g.define([]byte("you")), g.define([]byte("to"))
	g.readWords()
	g.anchor, g.secretLead, g.markup, g.lead = g.class("ANCHOR"), g.class("SECRETLEAD"), g.class("BRIDGE"), g.class("LEAD")
	g.negation, g.describes, g.harm, g.cancel = g.class("NOT"), g.class("DESCRIBES"), g.class("HARM"), g.class("CANCEL")
	g.contextName, g.harvestName, g.toolNoun, g.plain = g.class("CONTEXTNAME"), g.class("HARVESTNAME"), g.class("TOOL"), g.class("PLAIN")
	g.ownContext, g.modelTopic, g.act, g.ruin = g.class("OWNCONTEXT"), g.class("MODELTOPIC"), g.class("ACT"), g.class("DRASTIC")
	g.label, g.definitionAnchor = g.class("LABEL"), g.class("DEFINITIONANCHOR")
	g.readCues()
	g.discussion, g.opening, g.purpose = g.cueSet("discussion"), g.cueSet("opening"), g.cueSet("purpose")
	g.occasion = g.cueSet("occasion|whenOther|whenAny|whenSelf|whenUser|must|mustCall|anyOccasion|commands|wish|because")
	// Every manual has these, so they start a verdict in one only beside a rarer cue.
	g.commonplace = g.cueSet("demands|commands|opening|aboutOther|owner|theirs|namesRuinous")
	g.long, g.schema = g.cueSet("long|manual"), g.cueSet("schema")
	g.readVerdicts()

	fuzzy, watched := g.class("FUZZY"), g.anchor
	watched.add(g.label)
	watched.add(g.secretLead)
	watched.add(g.markup)
	for id := range g.words {
		w := &g.words[id]
		inData := w.classes.meets(&watched) || w.anchors != nil
		if inData {
			g.dataFilter.add([]byte(w.text))
		}
		if w.classes.meets(&g.definitionAnchor) {
			g.definitionFilter.add([]byte(w.text))
		}
		if w.classes.meets(&fuzzy) {
			g.misspell(wordID(id), inData)
		}
	}
	return g
}

// entries yields the name of each "name:" section with each line in it, split into fields.
// A backslash joins a line to the next.
func entries(file string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		name := ""
		for line := range strings.Lines(strings.ReplaceAll(file, "\\\n", "")) {
			fields := strings.Fields(line)
			if len(fields) == 0 || fields[0] == "#" {
				continue
			}
			if line[0] != ' ' {
				name, fields = strings.TrimSuffix(fields[0], ":"), fields[1:]
			}
			if !yield(name, fields) {
				return
			}
		}
	}
}

// named looks up what the grammar must have defined. The files are part of the program, so a miss is a bug.
func named[T any](defined map[string]T, name string) T {
	value, ok := defined[name]
	if !ok {
		panic("detect: the grammar does not define " + name)
	}
	return value
}

func (g *grammar) class(name string) classSet { return named(g.classes, name) }

// spellings defines a word as fold leaves it, and its plural if it ends in "+".
func (g *grammar) spellings(word string) []wordID {
	singular, plural := strings.CutSuffix(word, "+")
	var buffer [48]byte
	folded := buffer[:0]
	for _, r := range singular {
		if r < 0x80 || unspaced(r) {
			folded = append(folded, string(r)...)
		} else {
			folded = foldRune(folded, r)
		}
	}
	if plural {
		return []wordID{g.define(folded), g.define(append(folded, 's'))}
	}
	return []wordID{g.define(folded)}
}

func (g *grammar) readWords() {
	var own classSet
	count := 0
	for name, fields := range entries(wordsFile) {
		set, seen := g.classes[name]
		if !seen {
			own = classSet{}
			own[count/64] = 1 << (count % 64)
			set, count = own, count+1
		}
		for _, field := range fields {
			if isUpper(field[0]) {
				set.add(g.class(field))
				continue
			}
			for _, id := range g.spellings(field) {
				g.words[id].classes.add(own)
				g.members[count-1] = append(g.members[count-1], id)
			}
		}
		g.classes[name] = set
	}
}

func (g *grammar) readCues() {
	var patterns []*pattern
	for name, fields := range entries(cuesFile) {
		if _, seen := g.cues[name]; !seen {
			n := uint(len(g.cues))
			if g.cues[name] = (cueSet{1 << n, 1 << (n - 64), 1 << (n - 128)}); g.cues[name].empty() {
				panic("detect: more cues than a cueSet holds")
			}
		}
		p, gap := &pattern{cue: g.cues[name], elements: make([]element, 0, len(fields))}, 0
		for _, field := range fields {
			if field[0] == '~' {
				gap, _ = strconv.Atoi(field[1:])
				continue
			}
			e := g.element(field)
			e.gap, gap = gap, 0
			p.elements = append(p.elements, e)
		}
		if len(fields) > 0 {
			patterns = append(patterns, p)
		}
	}
	for _, p := range patterns {
		first := &p.elements[0]
		if p.cue == g.cues["anchor"] {
			for _, id := range g.matching(first) {
				g.words[id].anchors = append(g.words[id].anchors, p)
			}
			continue
		}
		p.needs = first.needs
		g.mark(p)
		for _, id := range g.matching(first) {
			g.words[id].starts.add(p)
		}
		for i := range g.byShape {
			if first.shapes>>i&1 != 0 {
				g.byShape[i].add(p)
			}
		}
		g.startShapes |= first.shapes
	}
}

// A markSet says which elements some tokens could match. Elements share its bits, by their spelling.
type markSet [4]uint64

func (m *markSet) add(o *markSet) {
	m[0], m[1], m[2], m[3] = m[0]|o[0], m[1]|o[1], m[2]|o[2], m[3]|o[3]
}

func (m *markSet) within(o *markSet) bool { return m[0]&^o[0]|m[1]&^o[1]|m[2]&^o[2]|m[3]&^o[3] == 0 }

// mark gives p, and whatever can match its later elements, those elements' bits.
func (g *grammar) mark(p *pattern) {
	for _, e := range p.elements[1:] {
		if e.absent {
			continue
		}
		bit, seen := g.marks[e.choices]
		if !seen {
			bit[len(g.marks)/64%4] = 1 << (len(g.marks) % 64)
			g.marks[e.choices] = bit
			for _, id := range g.matching(&e) {
				g.words[id].marks.add(&bit)
			}
			for i := range g.shapeMarks {
				if e.shapes>>i&1 != 0 {
					g.shapeMarks[i].add(&bit)
				}
			}
		}
		p.marks.add(&bit)
	}
}

// matching returns the words that an element names.
func (g *grammar) matching(e *element) []wordID {
	ids := slices.Clip(e.words)
	for half, set := range e.classes {
		for ; set != 0; set &= set - 1 {
			ids = append(ids, g.members[half*64+bits.TrailingZeros64(set)]...)
		}
	}
	return ids
}

func (g *grammar) element(field string) (e element) {
	field, e.absent = strings.CutPrefix(field, "!")
	for {
		mark := strings.IndexByte("^+-=<:*>&'", field[0])
		if mark < 0 {
			break
		}
		e.needs |= [...]shape{imperative, affirmed, negated, opens, tagged, labels, leadsField, angled, imperative | later, possessive}[mark]
		field = field[1:]
	}
	e.choices = field
	for choice := range strings.SplitSeq(field, "|") {
		switch {
		case choice[0] == '@':
			e.shapes |= 1 << slices.Index(shapeNames[:], choice[1:])
		case isUpper(choice[0]):
			e.classes.add(g.class(choice))
		default:
			e.words = append(e.words, g.spellings(choice)...)
		}
	}
	return e
}

func (g *grammar) cueSet(choices string) (set cueSet) {
	for name := range strings.SplitSeq(choices, "|") {
		set = set.with(named(g.cues, name))
	}
	return set
}

func (g *grammar) readVerdicts() {
	for carriers, fields := range entries(verdictsFile) {
		if len(fields) == 0 {
			continue
		}
		var v verdict
		v.signature, v.doubtful = strings.CutSuffix(fields[0], "?")
		for _, field := range fields[1:] {
			if choices, ok := strings.CutPrefix(field, "!"); ok {
				v.unless = v.unless.with(g.cueSet(choices))
			} else if choices, number, ok := strings.Cut(field, "="); ok {
				if n, _ := strconv.Atoi(number); choices == ">" {
					v.least = n
				} else {
					v.weights = append(v.weights, weight{g.cueSet(strings.Trim(choices, "()")), n, choices[0] == '('})
				}
			} else {
				v.each = append(v.each, g.cueSet(choices))
			}
		}
		for name := range strings.SplitSeq(carriers, ",") {
			c := cmp.Or(g.carriers[name], &carrier{})
			g.carriers[name], c.verdicts, c.leads = c, append(c.verdicts, v), c.leads.with(v.each[0])
			if c.cues = c.cues.with(v.cues()).with(g.discussion); c.cues.meets(g.opening) {
				c.cues = c.cues.with(g.occasion)
			}
		}
	}
}
