package clients

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/lock"
)

// A dialect is a client's way to write variables.
type dialect struct {
	// env, file and input are the formats of those references, where it has them.
	env, file, input string
	// defaults is set where ${NAME:-default} works, and bare where $NAME does.
	defaults, bare bool
	// folders is set where ${workspaceFolder} and ${userHome} work.
	folders bool
}

var (
	noVariables    = dialect{}
	shellStyle     = dialect{env: "${%s}", defaults: true}
	bareShellStyle = dialect{env: "${%s}", defaults: true, bare: true}
	cursorStyle    = dialect{env: "${env:%s}", folders: true}
	vsCodeStyle    = dialect{env: "${env:%s}", input: "${input:%s}", folders: true}
	windsurfStyle  = dialect{env: "${env:%s}", file: "${file:%s}"}
	openCodeStyle  = dialect{env: "{env:%s}", file: "{file:%s}"}
)

var (
	bareVariable     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$([A-Za-z_]\w*)`) })
	openCodeVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(env|file):([^{}]+)\}`) })
)

// read returns a string of the client's as a manifest spells it. Among the clients that write ${…},
// one's spelling in another's file is read as it was meant.
func (d dialect) read(s string) string {
	switch {
	case !strings.ContainsAny(s, "${"):
		return s
	case d == noVariables:
		return lock.Part{Name: s}.String()
	case d == openCodeStyle:
		return openCodeVariable().ReplaceAllStringFunc(lock.Part{Name: s}.String(), func(ref string) string {
			return "${" + strings.TrimPrefix(ref[1:], "env:")
		})
	case d.bare:
		s = bareVariable().ReplaceAllString(s, "$${$1}")
	}
	t := lock.ParseTemplate(strings.ReplaceAll(s, "${/}", "/"))
	for i, part := range t {
		switch {
		case part.Scope != lock.Environment:
		case part.Name == "pathSeparator":
			t[i] = lock.Part{Name: "/"}
		case part.Name == "workspaceRoot" || part.Name == "CLAUDE_PROJECT_DIR":
			t[i] = lock.Part{Scope: lock.Folder, Name: lock.WorkspaceFolder}
		}
	}
	return t.String()
}

// private returns a variable in s that only the client itself can expand, or "".
func (d dialect) private(s string) string {
	if !d.folders {
		return ""
	}
	for _, opening := range []string{"${workspaceFolderBasename", "${workspaceFolder:", "${config:", "${command:", "${cwd}", "${execPath", "${file}"} {
		if at := strings.Index(s, opening); at >= 0 {
			return s[at:at+strings.IndexByte(s[at:]+"}", '}')] + "}"
		}
	}
	return ""
}

// write returns a manifest's string in the client's spelling. It expands nothing.
func (d dialect) write(template string) (string, error) {
	var b strings.Builder
	for _, part := range lock.ParseTemplate(template) {
		s, err := d.writePart(part)
		if err != nil {
			return "", err
		}
		b.WriteString(s)
	}
	return b.String(), nil
}

func (d dialect) writePart(part lock.Part) (string, error) {
	format, body := "", part.Name
	switch part.Scope {
	case lock.Text:
		if slices.ContainsFunc(lock.ParseTemplate(d.read(body)), func(p lock.Part) bool { return p.Scope != lock.Text }) {
			return "", fmt.Errorf("would read a variable in the text %q", body)
		}
		return body, nil
	case lock.Environment:
		if part.Default == nil {
			format = d.env
		} else if d.defaults {
			format, body = d.env, body+":-"+*part.Default
		}
	case lock.Input:
		format = d.input
	case lock.FileContent:
		format = d.file
	case lock.Folder:
		switch {
		case body == lock.DataDir:
		case d.folders:
			format = "${%s}"
		case body == lock.WorkspaceFolder:
			return ".", nil // these clients start a server in the folder that they were started in
		default:
			format, body = d.env, "HOME"
		}
	}
	if format == "" {
		return "", fmt.Errorf("has no way to write %s", part)
	}
	return fmt.Sprintf(format, body), nil
}
