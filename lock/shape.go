package lock

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// Limits on a YAML file, with its aliases expanded.
const (
	maxNodes = 500_000
	maxDepth = 32
	// maxKeys is per map: yaml.v3 takes time in the square of that number.
	maxKeys   = 5000
	maxErrors = 20
)

// A shapeCheck compares a YAML tree with the Go type that it will be decoded into. The decoder's own
// errors name Go types, have no column and suggest nothing, and it drops a null from a list.
type shapeCheck struct {
	doc *Doc
	// strict makes an unknown key an error.
	strict  bool
	nodes   int
	stopped bool
	fields  map[reflect.Type]map[string]reflect.Type
	errs    []error
}

// A choice is a string type with a fixed set of values.
type choice interface{ Choices() []string }

// anything stands for a part of the file whose shape is free.
var anything = reflect.TypeFor[Attribute]()

func (c *shapeCheck) fault(node *yaml.Node, hint, format string, args ...any) {
	if !c.stopped {
		c.errs = append(c.errs, finding.BadInput(c.doc.span(node), fmt.Sprintf(format, args...), hint))
	}
	c.stopped = c.stopped || len(c.errs) == maxErrors
}

func (c *shapeCheck) check(node *yaml.Node, t reflect.Type, name string, depth int) {
	if c.nodes++; c.nodes > maxNodes || depth > maxDepth || node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		c.fault(node, "remove the aliases or the nesting that blow it up",
			"the file is past a limit: %d values with aliases expanded, %d levels, or %d keys in a map", maxNodes, maxDepth, maxKeys)
		c.stopped = true
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case c.stopped || isNull(node):
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" && node.Tag != "!!merge":
		c.fault(node, "remove it, or quote the value", "the YAML tag %s means nothing here", text.Clip(node.Tag, 80))
	case node.Kind == yaml.AliasNode:
		c.check(node.Alias, t, name, depth+1)
	case t == anything:
		for _, item := range node.Content {
			c.check(item, anything, name, depth+1)
		}
	case t == reflect.TypeFor[Env]() && node.Kind == yaml.ScalarNode:
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		c.mapping(node, t, name, depth)
	case t.Kind() == reflect.Slice:
		c.sequence(node, t.Elem(), name, depth)
	default:
		c.scalar(node, t, name)
	}
}

func (c *shapeCheck) mapping(node *yaml.Node, t reflect.Type, name string, depth int) {
	if node.Kind != yaml.MappingNode {
		c.fault(node, "write 'key: value' lines, indented under it", "%s must be a map", name)
		return
	}
	seen := make(map[string]int, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		label := fmt.Sprintf("%q", text.Clip(key.Value, 80))
		if line, again := seen[key.Value]; again {
			c.fault(key, "keep one of them", "%s is already set on line %d", label, line)
		}
		seen[key.Value] = key.Line
		switch {
		case key.Kind != yaml.ScalarNode || isNull(key):
			c.fault(key, "quote it", "a key must be text")
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			c.sequence(value, t, name, depth)
		case key.ShortTag() == "!!merge":
			c.check(value, t, name, depth+1)
		case t.Kind() == reflect.Map:
			c.check(value, t.Elem(), label, depth+1)
		case c.fieldsOf(t)[key.Value] != nil:
			c.check(value, c.fieldsOf(t)[key.Value], key.Value, depth+1)
		case c.strict:
			near := text.Nearest(key.Value, slices.Sorted(maps.Keys(c.fieldsOf(t))))
			c.fault(key, fmt.Sprintf("did you mean %q?", near), "unknown key %s", label)
		default:
			c.check(value, anything, label, depth+1)
		}
	}
}

func (c *shapeCheck) sequence(node *yaml.Node, item reflect.Type, name string, depth int) {
	if node.Kind != yaml.SequenceNode {
		c.fault(node, "write it as [one, two]", "%s must be a list", name)
		return
	}
	for _, n := range node.Content {
		if isNull(n) {
			c.fault(n, "quote it, or remove it", "an item of %s is empty (YAML reads ~ and null as nothing)", name)
		}
		c.check(n, item, "an item of "+name, depth+1)
	}
}

func (c *shapeCheck) scalar(node *yaml.Node, t reflect.Type, name string) {
	if node.Kind != yaml.ScalarNode {
		c.fault(node, "quote it if it is text", "%s must be a single value", name)
		return
	}
	if t == reflect.TypeFor[string]() {
		return
	}
	value := reflect.New(t).Interface()
	if enum, ok := value.(choice); ok {
		if node.Value = strings.ToLower(node.Value); !slices.Contains(enum.Choices(), node.Value) {
			c.fault(node, "write one of: "+strings.Join(enum.Choices(), ", "), "%s cannot be %q", name, text.Clip(node.Value, 80))
		}
		return
	}
	switch err := node.Decode(value); {
	case t.Kind() == reflect.Bool && err != nil:
		c.fault(node, "write true or false, without quotes", "%s must be true or false", name)
	case t.Kind() == reflect.Int && (err != nil || node.ShortTag() != "!!int" || len(node.Value) > 1 && node.Value[0] == '0'):
		c.fault(node, "write digits only, without quotes or a leading zero", "%s must be a whole number", name)
	case err != nil:
		c.fault(node, "correct the value", "%s is %v", name, err)
	}
}

// fieldsOf returns the YAML keys of a struct, with their types.
func (c *shapeCheck) fieldsOf(t reflect.Type) map[string]reflect.Type {
	if fields, ok := c.fields[t]; ok {
		return fields
	}
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); key != "" && key != "-" {
			fields[key] = f.Type
		}
	}
	if c.fields == nil {
		c.fields = map[reflect.Type]map[string]reflect.Type{}
	}
	c.fields[t] = fields
	return fields
}
