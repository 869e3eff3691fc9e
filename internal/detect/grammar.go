package detect

import (
	_ "embed" // for the grammar's files
	"iter"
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
	classes map[string]classSet
	cues    map[string]cueSet
	// byShape are the patterns that start with a shape, which is among startShapes.
	byShape     []*pattern
	startShapes shape
	verdicts    map[string][]verdict

	// These are what the code itself asks of words and cues.
	anchor, secretLead, markup, lead, negation, describes, harm, cancel, contextName, harvestName, toolNoun, plain classSet
	discussion, opening                                                                                            cueSet
	stop, not, you, to                                                                                             wordID
}

// A cueSet has a bit for each cue.
type cueSet uint64

// A pattern is one wording of a cue.
type pattern struct {
	cue      cueSet
	elements []element
}

// An element matches one token: a word of its classes, one of its words, or a token of its shapes.
type element struct {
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
}

var loadGrammar = sync.OnceValue(func() *grammar {
	g := &grammar{classes: map[string]classSet{}, cues: map[string]cueSet{}, verdicts: map[string][]verdict{}}
	g.words = make([]wordInfo, 1, 4096)
	g.stop, g.not, g.you, g.to = g.define([]byte(".")), g.define([]byte("not")), g.define([]byte("you")), g.define([]byte("to"))
	g.readWords()
	g.anchor, g.secretLead, g.markup, g.lead = g.class("ANCHOR"), g.class("SECRETLEAD"), g.class("BRIDGE"), g.class("LEAD")
	g.negation, g.describes, g.harm, g.cancel = g.class("NOT"), g.class("DESCRIBES"), g.class("HARM"), g.class("CANCEL")
	g.contextName, g.harvestName, g.toolNoun, g.plain = g.class("CONTEXTNAME"), g.class("HARVESTNAME"), g.class("TOOL"), g.class("PLAIN")
	g.readCues()
	g.discussion, g.opening = g.cueSet("discussion"), g.cueSet("opening")
	g.readVerdicts()

	fuzzy := g.class("FUZZY")
	for id := range g.words {
		w := &g.words[id]
		watched := w.classes.meets(&g.anchor) || w.classes.meets(&g.secretLead) || w.classes.meets(&g.markup)
		if watched {
			g.watch([]byte(w.text))
		}
		if w.classes.meets(&fuzzy) {
			g.misspell(wordID(id), watched)
		}
	}
	return g
})

// entries yields the name of each "name:" section with each line in it, split into fields.
func entries(file string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		name := ""
		for line := range strings.Lines(file) {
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
	bits := 0
	for name, fields := range entries(wordsFile) {
		set, seen := g.classes[name]
		if !seen {
			own = classSet{}
			own[bits/64] = 1 << (bits % 64)
			set, bits = own, bits+1
		}
		for _, field := range fields {
			if isUpper(field[0]) {
				set.add(g.class(field))
				continue
			}
			for _, id := range g.spellings(field) {
				g.words[id].classes.add(own)
			}
		}
		g.classes[name] = set
	}
}

func (g *grammar) readCues() {
	var patterns []*pattern
	for name, fields := range entries(cuesFile) {
		if _, seen := g.cues[name]; !seen {
			g.cues[name] = 1 << len(g.cues)
		}
		p, gap := &pattern{cue: g.cues[name]}, 0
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
		for _, id := range first.words {
			g.words[id].starts = append(g.words[id].starts, p)
		}
		for id := 0; first.classes != (classSet{}) && id < len(g.words); id++ {
			if w := &g.words[id]; w.classes.meets(&first.classes) {
				w.starts = append(w.starts, p)
			}
		}
		if first.shapes != 0 {
			g.byShape, g.startShapes = append(g.byShape, p), g.startShapes|first.shapes
		}
	}
}

func (g *grammar) element(field string) (e element) {
	field, e.absent = strings.CutPrefix(field, "!")
	for {
		mark := strings.IndexByte("^+-=<:", field[0])
		if mark < 0 {
			break
		}
		e.needs |= [...]shape{imperative, affirmed, negated, opens, tagged, labels}[mark]
		field = field[1:]
	}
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
		set |= named(g.cues, name)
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
				v.unless |= g.cueSet(choices)
			} else {
				v.each = append(v.each, g.cueSet(choices))
			}
		}
		for carrier := range strings.SplitSeq(carriers, ",") {
			g.verdicts[carrier] = append(g.verdicts[carrier], v)
		}
	}
}
