package lock

import (
	"strings"
)

// A Template is a manifest string, split into text and variables:
//
//	${NAME}  ${NAME:-default}  an environment variable; ${env:NAME} is the same
//	${workspaceFolder}  ${userHome}  ${dataDir}  the project, the home folder, the server's lasting folder
//	${input:id}  a value that VS Code asks for
//	${file:path}  the content of a file
//	$${  a literal "${"
//
// Anything else, a bare $NAME included, is text.
type Template []Part

// A Part is text, or a reference to a variable.
type Part struct {
	Scope Scope
	// Name is the text itself, or what the reference names.
	Name string
	// Default is used when an environment variable is unset or empty.
	Default *string
}

// A Scope says where a part's value comes from.
type Scope int

// The scopes.
const (
	Text Scope = iota
	Environment
	Folder
	Input
	FileContent
)

// The names in the [Folder] scope.
const (
	WorkspaceFolder = "workspaceFolder"
	UserHome        = "userHome"
	DataDir         = "dataDir"
)

// ParseTemplate splits s. Every string is a valid template.
func ParseTemplate(s string) Template {
	var t Template
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			t = append(t, Part{Name: literal.String()})
			literal.Reset()
		}
	}
	for {
		before, after, found := strings.Cut(s, "${")
		literal.WriteString(before)
		if !found {
			flush()
			return t
		}
		s = after
		if strings.HasSuffix(before, "$") {
			literal.WriteString("{")
			continue
		}
		if end := strings.IndexAny(after, "{}"); end >= 0 && after[end] == '}' {
			if part, ok := reference(after[:end]); ok {
				flush()
				t, s = append(t, part), after[end+1:]
				continue
			}
		}
		literal.WriteString("${")
	}
}

func isFolder(name string) bool {
	return name == WorkspaceFolder || name == UserHome || name == DataDir
}

func reference(body string) (Part, bool) {
	if isFolder(body) {
		return Part{Scope: Folder, Name: body}, true
	}
	if id, ok := strings.CutPrefix(body, "input:"); ok {
		return Part{Scope: Input, Name: id}, id != ""
	}
	if path, ok := strings.CutPrefix(body, "file:"); ok {
		return Part{Scope: FileContent, Name: path}, path != ""
	}
	name, fallback, hasDefault := strings.Cut(body, ":-")
	part := Part{Scope: Environment, Name: strings.TrimPrefix(name, "env:")}
	if hasDefault {
		part.Default = &fallback
	}
	return part, IsVariableName(part.Name)
}

// String returns the part as a manifest spells it.
func (p Part) String() string {
	switch {
	case p.Scope == Text:
		return strings.ReplaceAll(p.Name, "${", "$${")
	case p.Scope == Input:
		return "${input:" + p.Name + "}"
	case p.Scope == FileContent:
		return "${file:" + p.Name + "}"
	case p.Scope == Environment && p.Default == nil && isFolder(p.Name):
		return "${env:" + p.Name + "}"
	case p.Default != nil:
		return "${" + p.Name + ":-" + *p.Default + "}"
	}
	return "${" + p.Name + "}"
}

// String returns the template as a manifest spells it.
func (t Template) String() string {
	var b strings.Builder
	for _, p := range t {
		b.WriteString(p.String())
	}
	return b.String()
}

// Expand returns the text with each reference replaced by what value gives for it.
// A value is never expanded again.
func (t Template) Expand(value func(Part) (string, error)) (string, error) {
	var b strings.Builder
	for _, p := range t {
		s := p.Name
		if p.Scope != Text {
			var err error
			if s, err = value(p); err != nil {
				return "", err
			}
		}
		b.WriteString(s)
	}
	return b.String(), nil
}

// InputVariable names the environment variable through which a client hands ${input:id} to 'mcpgate run'.
func InputVariable(id string) string {
	return "MCPGATE_INPUT_" + strings.Map(func(r rune) rune {
		if isNameRune(r) {
			return r
		}
		return '_'
	}, strings.ToUpper(id))
}

// IsVariableName reports whether a shell would take name for a variable's.
func IsVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && strings.TrimFunc(name, isNameRune) == ""
}

func isNameRune(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
