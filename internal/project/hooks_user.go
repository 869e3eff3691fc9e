package project

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

// One user's entries fail closed, and work where a client is started in a subfolder and does not
// read the committed ones. Most are in files that serve all of the user's projects, so each project
// notes which it needs, and the last to uninstall removes them.

const userHooksName = "hooks.json"

type userHooks struct {
	Version int      `json:"version"`
	Root    string   `json:"root"`
	Files   []string `json:"files"`
}

// localExclude keeps Claude Code's file for one user out of commits.
const localExclude = "# mcpgate\n/" + clients.LocalHookFile + "\n"

// userPlaces are the folders that one user's hook files depend on. exclude is "" outside git.
type userPlaces struct{ home, top, exclude, note string }

func (p *Project) userPlaces() (at userPlaces, err error) {
	at.top = p.Root
	if repo, err := git.Find(p.Root); err == nil {
		at.top, at.exclude = repo.WorkTree, filepath.Join(repo.CommonDir, "info", "exclude")
	}
	if at.note, err = home.Project(p.Root, userHooksName); err == nil {
		at.home, err = os.UserHomeDir()
	}
	return at, err
}

func userHookStyle() (style clients.HookStyle, onPath bool, err error) {
	program, onPath, err := findSelf()
	return clients.HookStyle{Required: true, ProgramDir: filepath.Dir(program)}, onPath, err
}

// UserHook returns the file in which this user's own entry for the client goes, and how it is written.
func (p *Project) UserHook(host clients.HookHost) (file string, style clients.HookStyle, err error) {
	at, err := p.userPlaces()
	if err == nil {
		style, _, err = userHookStyle()
	}
	return host.UserFile(at.home, at.top), style, err
}

func (p *Project) planUserHooks(hosts []clients.HookHost) (changes []safefile.Change, advice []string, err error) {
	at, err := p.userPlaces()
	if err != nil {
		return nil, nil, err
	}
	style, onPath, err := userHookStyle()
	if err = cmp.Or(err, CheckInstalled()); err != nil {
		return nil, nil, err
	} else if !onPath {
		advice = append(advice, "mcpgate is not on PATH, where the committed hooks look for it: add "+style.ProgramDir+".")
	}
	note := userHooks{Version: 1, Root: p.Root, Files: []string{at.exclude}} // that file stands for the repository, and its git hook
	for _, host := range hosts {
		file := host.UserFile(at.home, at.top)
		local := file == filepath.Join(at.top, clients.LocalHookFile)
		if !local && !host.UsedBy(at.home) || file == filepath.Join(p.Root, host.File) {
			continue
		}
		if local && !safefile.Within(safefile.Resolve(at.top), safefile.Resolve(file)) {
			return nil, nil, fmt.Errorf("%s leads out of the repository\nhint: replace the symlink with a real file or folder", file)
		}
		// A file of the user's that is broken, or managed and read-only, must not keep the project from its hooks.
		data, err := readWritable(file)
		if err == nil {
			data, err = host.AddHooks(file, data, style)
		}
		if err != nil {
			advice = append(advice, fmt.Sprintf("Your own entry for %s is not installed, so only the committed one applies: %v", host.ID, err))
			continue
		}
		changes, note.Files = append(changes, safefile.Change{Path: file, Data: data}), append(note.Files, file)
		if local && at.exclude != "" {
			old, err := orNone(safefile.Read(at.exclude))
			if err != nil {
				return nil, nil, err
			}
			// It goes first, so that taking it out gives back the very bytes.
			changes = append(changes, safefile.Change{Path: at.exclude, Data: append([]byte(localExclude), bytes.Replace(old, []byte(localExclude), nil, 1)...)})
		}
	}
	data, err := json.Marshal(note)
	return append(changes, safefile.Change{Path: at.note, Data: data, Mode: safefile.Private}), advice, err
}

func readWritable(file string) ([]byte, error) {
	data, err := orNone(safefile.Read(file))
	if data == nil {
		return nil, err
	}
	f, err := os.OpenFile(file, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return data, f.Close()
}

func (p *Project) planUserUnhook() (changes []safefile.Change, advice []string, err error) {
	at, err := p.userPlaces()
	if err != nil {
		return nil, nil, err
	}
	for _, host := range clients.HookHosts() {
		file := host.UserFile(at.home, at.top)
		old, err := orNone(safefile.Read(file))
		if err != nil {
			return nil, nil, err
		}
		if !clients.HasHooks(old) {
			continue
		}
		if other := neededElsewhere(file, at.note); other != "" {
			advice = append(advice, fmt.Sprintf("The hooks in %s stay, because %s uses them.", file, other))
			continue
		}
		data, err := host.RemoveHooks(file, old)
		if err != nil {
			return nil, nil, err
		}
		// A name in the project lets the folder go too, if that leaves it empty.
		inProject, _ := filepath.Rel(safefile.Resolve(p.Root), file)
		if filepath.ToSlash(inProject) != clients.LocalHookFile {
			inProject = ""
		}
		changes = append(changes, safefile.Change{Path: cmp.Or(filepath.ToSlash(inProject), file), Data: data})
		// A file that stays is still the user's own, and stays out of commits.
		if old, _ := safefile.Read(at.exclude); data == nil && file == filepath.Join(at.top, clients.LocalHookFile) && old != nil {
			changes = append(changes, safefile.Change{Path: at.exclude, Data: append([]byte{}, bytes.Replace(old, []byte(localExclude), nil, 1)...)})
		}
	}
	return append(changes, safefile.Change{Path: at.note}), advice, nil
}

// neededElsewhere returns the root of another project that still exists and uses the hooks in file, or "".
func neededElsewhere(file, ownNote string) string {
	projects := filepath.Dir(filepath.Dir(ownNote))
	entries, _ := os.ReadDir(projects)
	for _, entry := range entries {
		var note userHooks
		path := filepath.Join(projects, entry.Name(), userHooksName)
		data, err := safefile.Read(path)
		if err != nil || path == ownNote || json.Unmarshal(data, &note) != nil || !slices.Contains(note.Files, file) {
			continue
		}
		if _, err := os.Stat(filepath.Join(note.Root, clients.HookRecord)); err == nil {
			return note.Root
		}
	}
	return ""
}
