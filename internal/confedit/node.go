package confedit

import (
	"slices"
	"strconv"
)

// A Kind is the type of a value.
type Kind int

// The kinds. TOML's dates count as numbers, and its tables as objects.
const (
	NullKind Kind = iota
	BoolKind
	NumberKind
	StringKind
	ArrayKind
	ObjectKind
)

// A form says how a value is written down. All but the first are TOML's.
type form int

const (
	literal form = iota // in one piece
	headed              // under a [header] of its own
	dotted              // through dotted keys
	implied             // only by the headers of what it holds
)

// A Node is a value: one read from a [Doc], or one built to be written into it.
// Its methods take a nil node for an absent value.
type Node struct {
	Kind Kind
	// Key is the node's name in the object that holds it.
	Key string
	// Text is a string's content, or any other scalar as it is written.
	Text string
	// Items are an array's elements or an object's members, in the file's order.
	Items []*Node

	form form
	// index finds the members of a parsed object in constant time.
	index map[string]*Node
	key   extent
	// lead is where the member begins, with its whole key; start and end enclose a literal value.
	lead, start, end int
	// tail is where the last statement written directly in a TOML table ends, and prefix is the
	// dotted key that such a statement begins with.
	tail   int
	prefix []string
}

// String returns a string value.
func String(s string) *Node { return &Node{Kind: StringKind, Text: s} }

// Bool returns true or false.
func Bool(b bool) *Node { return &Node{Kind: BoolKind, Text: strconv.FormatBool(b)} }

// Int returns a number.
func Int(n int) *Node { return &Node{Kind: NumberKind, Text: strconv.Itoa(n)} }

// Array returns an array.
func Array(items ...*Node) *Node { return &Node{Kind: ArrayKind, Items: items} }

// Strings returns an array of strings.
func Strings(items ...string) *Node {
	n := Array()
	for _, s := range items {
		n.Items = append(n.Items, String(s))
	}
	return n
}

// Object returns an object of members, each made by [Member].
func Object(members ...*Node) *Node { return &Node{Kind: ObjectKind, Items: members} }

// Member returns value under a key.
func Member(key string, value *Node) *Node {
	return &Node{Key: key, Kind: value.Kind, Text: value.Text, Items: value.Items}
}

// Is reports whether n is present, and of that kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Scalar returns the text of a string, number or boolean, and "" for anything else.
func (n *Node) Scalar() string {
	if n == nil || n.Kind == NullKind {
		return ""
	}
	return n.Text
}

// Children returns the elements or members, if there are any.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Get returns the value at path below n, or nil.
func (n *Node) Get(path ...string) *Node {
	for _, step := range path {
		n = n.child(step)
	}
	return n
}

func (n *Node) child(step string) *Node {
	switch {
	case n.Is(ArrayKind):
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items) {
			return n.Items[i]
		}
	case n.Is(ObjectKind) && n.index != nil:
		return n.index[step]
	case n.Is(ObjectKind):
		if i := slices.IndexFunc(n.Items, func(m *Node) bool { return m.Key == step }); i >= 0 {
			return n.Items[i]
		}
	}
	return nil
}

// add appends a member to a parsed object.
func (n *Node) add(member *Node) {
	const small = 8 // up to this many members, a search is quicker than a map
	n.Items = append(n.Items, member)
	if n.index == nil && len(n.Items) > small {
		n.index = map[string]*Node{}
	}
	if n.index != nil {
		for _, m := range n.Items[len(n.index):] {
			n.index[m.Key] = m
		}
	}
}

// Equal reports whether two values mean the same. The order of members does not count.
func (n *Node) Equal(other *Node) bool {
	switch {
	case n == nil || other == nil:
		return n == other
	case n.Kind != other.Kind || n.Text != other.Text || len(n.Items) != len(other.Items):
		return false
	case n.Kind == ObjectKind:
		return !slices.ContainsFunc(n.Items, func(m *Node) bool { return !m.Equal(other.child(m.Key)) })
	}
	return slices.EqualFunc(n.Items, other.Items, (*Node).Equal)
}

// Walk calls visit for n and for everything below it, in order.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
}
