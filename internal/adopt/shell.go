package adopt

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// maxScript bounds a script that is parsed. One in a config is a line long.
const maxScript = 16 << 10

func isShell(program string) bool { return among(program, "sh bash zsh dash ash ksh") }

// A script is the argument of a shell's -c.
type script struct {
	// index is its place among the words, and text is what the shell is given.
	index int
	text  string
	file  *syntax.File
	// profile is set if the shell reads its user's profile first.
	profile bool
}

// findScript returns the script of the shell that words begin with, or nil.
func findScript(words []string) *script {
	options, rest := scanOptions(words[1:], func(name string) bool { return among(name, "-o -O --rcfile") })
	has := func(names string) bool {
		return slices.ContainsFunc(options, func(o option) bool { return among(o.name, names) })
	}
	if !has("-c") || len(rest) == 0 || len(rest[0]) > maxScript {
		return nil
	}
	s := &script{index: len(words) - len(rest), profile: has("-l -i --login")}
	s.text, _ = lock.ParseTemplate(rest[0]).Expand(func(p lock.Part) (string, error) { return p.String(), nil })
	var err error
	if s.file, err = syntax.NewParser().Parse(strings.NewReader(s.text), ""); err != nil {
		return nil
	}
	return s
}

func (s *script) source(n syntax.Node) string { return s.text[n.Pos().Offset():n.End().Offset()] }

// insideShell returns the words of a script that is one simple command.
func (c *candidate) insideShell(words []string) []string {
	s := findScript(words)
	if s == nil || len(s.file.Stmts) != 1 {
		return nil
	}
	stmt := s.file.Stmts[0]
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if !simple || stmt.Background || stmt.Negated {
		return nil
	}
	if len(stmt.Redirs) > 0 {
		c.refuse("its script redirects input or output")
	}
	for _, assign := range call.Assigns {
		c.setEnv(assign.Name.Value, c.shellWord(s, assign.Value))
	}
	var inner []string
	for _, word := range call.Args {
		inner = append(inner, c.shellWord(s, word))
	}
	if len(inner) > 0 && inner[0] == "exec" {
		inner = inner[1:]
	}
	if s.profile {
		c.notef("it no longer starts in a login shell, so what your profile sets does not reach it")
	}
	return inner
}

// shellWord returns a word of a script as a template.
func (c *candidate) shellWord(s *script, word *syntax.Word) string {
	if word == nil {
		return ""
	}
	template := c.shellParts(s, word.Parts, false)
	if rest, found := strings.CutPrefix(s.source(word), "~"); found && (rest == "" || rest[0] == '/') {
		return userHome + template[1:]
	}
	return template
}

func (c *candidate) shellParts(s *script, parts []syntax.WordPart, quoted bool) string {
	var b strings.Builder
	for _, part := range parts {
		source := s.source(part)
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && strings.Contains(part.Value, "*") {
				c.refuse("its script has a pattern for the shell to expand")
			}
			b.WriteString(lock.Part{Name: unescape(part.Value, quoted)}.String())
		case *syntax.SglQuoted:
			b.WriteString(part.Value) // a variable here was the client's to expand
		case *syntax.DblQuoted:
			b.WriteString(c.shellParts(s, part.Parts, true))
		default:
			b.WriteString(c.shellReference(source))
		}
	}
	return b.String()
}

// shellReference returns an expansion as a template's reference.
func (c *candidate) shellReference(source string) string {
	if lock.IsVariableName(source[1:]) {
		source = "${" + source[1:] + "}"
	}
	switch t := lock.ParseTemplate(source); {
	case source == "${HOME}":
		return userHome
	case among(source, "${PWD} $(pwd) `pwd`") && c.inputs.Cwd == "":
		return workspaceFolder
	case len(t) != 1 || t[0].Scope == lock.Text:
		c.refuse("its script computes an argument")
	}
	return source
}

// unescape removes the backslashes that a shell would.
func unescape(s string, quoted bool) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

// declareScriptVariables lets through the variables that a script reads, which it used to inherit.
// They are left for the shell to expand: the script may set them itself, and a value is not code.
func (c *candidate) declareScriptVariables(words []string) []string {
	if !isShell(clients.ProgramName(words[0])) {
		return words
	}
	s := findScript(words)
	if s == nil {
		return words
	}
	var read []string
	for node := range syntax.Preorder(s.file) {
		if ref, ok := node.(*syntax.ParamExp); ok && ref.Param != nil && lock.IsVariableName(ref.Param.Value) {
			read = append(read, ref.Param.Value)
		}
	}
	template := lock.ParseTemplate(words[s.index])
	for i, part := range template {
		if part.Scope == lock.Environment && slices.Contains(read, part.Name) {
			template[i] = lock.Part{Name: part.String()}
		}
	}
	for _, name := range read {
		if name == strings.ToUpper(name) && !among(name, "HOME PATH PWD OLDPWD USER SHELL TMPDIR BASH_SOURCE UID RANDOM OSTYPE") {
			c.passEnv(name)
		}
	}
	return slices.Replace(slices.Clone(words), s.index, s.index+1, template.String())
}
