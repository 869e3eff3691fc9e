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
	for len(words) > 0 {
		name, value, joined := strings.Cut(words[0], "=")
		if words = words[1:]; name == "--init" || name == "--read-only" {
			kept = append(kept, name)
			continue
		}
		if !joined && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
			value, words = words[0], words[1:]
		}
		switch source, target := mounted(name, value); {
		case slices.Contains(harmless, name), strings.HasPrefix(name, "--net") && value == "none":
			kept = append(kept, name+"="+value) // as one word, so that it cannot take the image for its value
		case target != "" && v.mayMount(source):
			kept = append(kept, "--volume="+source+":"+target+":ro")
		default:
			v.progressf("%s: its engine option %s is left out, since it could open the container", v.Pinned.Name, name)
		}
	}
	return kept
}

// mounted returns the two paths of an option that mounts a file or folder.
func mounted(option, value string) (source, target string) {
	switch option {
	case "-v", "--volume":
		if parts := strings.Split(value, ":"); len(parts) > 1 {
			return parts[0], parts[1]
		}
	case "--mount":
		for field := range strings.SplitSeq(value, ",") {
			switch key, path, _ := strings.Cut(field, "="); key {
			case "src", "source":
				source = path
			case "dst", "destination", "target":
				target = path
			}
		}
	}
	if strings.Contains(source+target, ":") {
		return "", ""
	}
	return source, target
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
