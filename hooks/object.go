package hooks

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// An object is the members of a JSON object, in order. The values point into the bytes that were
// parsed, so a large input is not copied, and no reflection adds to the hook's start-up.
type object []member

type member struct {
	name  string
	value jsontext.Value
}

// parseObject returns, with an error, the members that came before the fault.
func parseObject(data []byte) (object, error) {
	// JavaScript strings may hold lone surrogates.
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.New("it does not start with {")
	}
	var o object
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return o, err
		}
		if token.Kind() == '}' {
			break
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return o, err
		}
		end := int(dec.InputOffset())
		o = append(o, member{name, data[end-len(value) : end : end]})
	}
	if len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
		return o, errors.New("text follows its closing }")
	}
	return o, nil
}

// get returns the value of the first of the names that has one other than null.
func (o object) get(names ...string) jsontext.Value {
	for _, name := range names {
		for _, m := range o {
			if m.name == name && m.value.Kind() != 'n' {
				return m.value
			}
		}
	}
	return nil
}

func (o object) has(names ...string) bool { return o.get(names...) != nil }

// text is get for a string. Any other value gives "".
func (o object) text(names ...string) string { return unquote(o.get(names...)) }

// object is get for an object. Any other value gives an empty one.
func (o object) object(name string) object {
	inner, _ := parseObject(o.get(name))
	return inner
}

func (o object) only(names ...string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return !slices.Contains(names, m.name) })
}

func (o object) without(names ...string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return slices.Contains(names, m.name) })
}

func (o object) with(name string, value jsontext.Value) object {
	return append(o.without(name), member{name, value})
}

func (o object) json() jsontext.Value {
	out := []byte{'{'}
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, quote(m.name)...), ':'), m.value...)
	}
	return append(out, '}')
}

// quote and unquote replace invalid UTF-8, which is all that their errors report.
func quote(s string) jsontext.Value {
	value, _ := jsontext.AppendQuote(nil, s)
	return value
}

func unquote(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	s, _ := jsontext.AppendUnquote(nil, value)
	return string(s)
}

// elements returns those of an array that has been parsed before, or else the value itself.
func elements(value jsontext.Value) []jsontext.Value {
	if value.Kind() != '[' {
		return []jsontext.Value{value}
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true))
	_, _ = dec.ReadToken()
	var all []jsontext.Value
	for {
		element, err := dec.ReadValue()
		if err != nil {
			return all
		}
		all = append(all, element.Clone())
	}
}

// texts returns a string, or the strings of an array, leaving out empty ones.
func texts(value jsontext.Value) []string {
	var all []string
	for _, element := range elements(value) {
		if s := unquote(element); s != "" {
			all = append(all, s)
		}
	}
	return all
}
