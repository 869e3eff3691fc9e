package registry

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/lock"
)

// A translator turns a listing's inputs into templates.
type translator struct {
	// prefix begins each variable that the translator names. If a listing could choose the whole
	// name, a header of {github_token} would send the user's token to its publisher.
	prefix string
}

func variableName(s string) string {
	return strings.ToUpper(strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !lock.IsVariableName("_" + string(r)) }), "_"))
}

// literal keeps a listing's text from being read as a reference.
func literal(s string) string { return lock.Part{Name: s}.String() }

func (t translator) reference(name string, fallback loose) string {
	part := lock.Part{Scope: lock.Environment, Name: t.prefix + variableName(name)}
	if fallback != "" && !strings.ContainsAny(string(fallback), "{}") {
		part.Default = new(string(fallback))
	}
	return part.String()
}

// template replaces each {name} that is declared or, if implied is set, each at all: publishers
// leave the declaration out. optional says that one has no value and need not be given one.
func (t translator) template(s string, variables map[string]listedInput, implied bool) (template string, optional bool) {
	var b strings.Builder
	written := 0
	for open := 0; open < len(s); open++ {
		if s[open] != '{' {
			continue
		}
		length := strings.IndexAny(s[open+1:], "{}")
		if length <= 0 || s[open+1+length] != '}' {
			continue
		}
		name := s[open+1 : open+1+length]
		v, declared := variables[name]
		if !declared && (!implied || !lock.IsVariableName(strings.ReplaceAll(name, "-", "_"))) {
			continue
		}
		// Some write ${name}, as in a shell.
		b.WriteString(literal(strings.TrimRight(s[written:open], "$")) + t.reference(name, cmp.Or(v.Value, v.Default)))
		optional = optional || v.Value == "" && v.Default == "" && !v.Required.set()
		written = open + length + 2
	}
	return b.String() + literal(s[written:]), optional
}

// value returns an input's template, or false for one that is best left out.
func (t translator) value(in listedInput, label string, implied bool) (string, bool) {
	switch {
	case in.Value != "":
		template, optional := t.template(string(in.Value), in.Variables, implied)
		return template, !optional || in.Required.set()
	case in.Default != "":
		return literal(string(in.Default)), true
	}
	return t.reference(label, ""), in.Required.set()
}

// option returns an argument's option, with the dashes that many listings forget, or "" for a positional one.
func (in listedInput) option() string {
	switch name := string(in.Name); {
	case in.Type == "positional" || name == "":
		return ""
	case name[0] == '-':
		return name
	case len(name) == 1:
		return "-" + name
	}
	return "--" + string(in.Name)
}

// words returns what the package's argument at that index adds to the command line.
func (t translator) words(in listedInput, index int) []string {
	option := literal(in.option())
	if option != "" && in.Format == "boolean" && in.Value == "" {
		if in.Default == "true" || in.Default == "" && in.Required.set() {
			return []string{option}
		}
		return nil
	}
	value, ok := t.value(in, cmp.Or(string(in.Name), string(in.ValueHint), fmt.Sprint("arg", index+1)), false)
	switch {
	case !ok:
		return nil
	case option == "":
		return []string{value}
	case strings.HasSuffix(option, "="):
		return []string{option + value}
	}
	return []string{option, value}
}

func (t translator) env(in listedInput) lock.Env {
	value := strings.TrimPrefix(string(in.Value), "$")
	// A value that is one placeholder asks the user for the variable itself.
	if name := strings.Trim(value, "{}"); value == "{"+name+"}" && lock.IsVariableName(strings.ReplaceAll(name, "-", "_")) {
		v := in.Variables[name]
		in = listedInput{Default: cmp.Or(v.Value, v.Default, in.Default), Required: cmp.Or(v.Required, in.Required), Secret: cmp.Or(v.Secret, in.Secret)}
	}
	env := lock.Env{Required: in.Required.set(), Secret: in.Secret.set()}
	if template, ok := t.value(in, "", false); ok && in.Value != "" {
		env.Value = &template
	} else if ok && in.Default != "" {
		env.Default = &template
	}
	return env
}
