package launch

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/sandbox"
	"github.com/mcpgate/mcpgate/lock"
)

// closedOptions returns those of a container's options that leave it closed, as [Forced] must. Like
// a confined process, it may read what is mounted from the project.
func (v *variables) closedOptions(words []string) (kept []string) {
	harmless := strings.Fields(`-e --env -u --user -w --workdir -h --hostname -m --memory --cpus --platform --entrypoint --tmpfs --cap-drop`)
	for _, option := range sandbox.EngineOptions(words) {
		name, value := option.Name, option.Value
		switch source, target := option.Mount(); {
		case name == "--init" || name == "--read-only":
			kept = append(kept, name)
		case slices.Contains(harmless, name), strings.HasPrefix(name, "--net") && value == "none":
			kept = append(kept, name+"="+value) // as one word, so that it cannot take the image for its value
		case target != "" && !strings.Contains(source.Path+target, ":") && v.mayMount(source.Path):
			kept = append(kept, "--volume="+source.Path+":"+target+":ro")
		default:
			v.progressf("%s: its engine option %s is left out, since it could open the container", v.Pinned.Name, name)
		}
	}
	return kept
}

func (v *variables) mayMount(path string) bool {
	at := sandbox.Places{Home: v.folders[lock.UserHome], Root: v.folders[lock.WorkspaceFolder]}
	return filepath.IsAbs(path) && safefile.Within(safefile.Resolve(at.Root), safefile.Resolve(path)) && at.Harmless(sandbox.Grant{Path: path})
}

// checkPython keeps [Forced] from naming a program to uv, which would run it outside the sandbox.
func (r Request) checkPython(python string) error {
	if r.Confine != Forced || regexp.MustCompile(`^((c?python|pypy)@?)?[\d<>=!~.,* ]*$`).MatchString(python) {
		return nil
	}
	return finding.NotChecked(fmt.Errorf("its Python, %q, is a program that would run outside the sandbox\nhint: give a version, such as \"3.12\"", python))
}
