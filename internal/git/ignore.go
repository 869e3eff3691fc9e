package git

import (
	"context"
	"path"
	"path/filepath"
	"strings"
)

// An Ignorer is what keeps a file that is not tracked out of 'git add'.
type Ignorer int

const (
	// NotIgnored is also the answer for a tracked file.
	NotIgnored Ignorer = iota
	// ByProject means a .gitignore, which every clone has.
	ByProject
	// ByUser means info/exclude or core.excludesFile.
	ByUser
)

// Ignored returns, of the named files under a [Repo.Prefix], those that git ignores. They need not
// exist. Where git cannot tell, none is ignored, so each is still expected in a commit.
func (r *Repo) Ignored(ctx context.Context, prefix string, names ...string) map[string]Ignorer {
	// This command refuses literal pathspecs, and "./" keeps a name from being read as one's magic.
	prefix = "./" + prefix
	var input []byte
	for _, name := range names {
		input = append(input, prefix+name+"\x00"...)
	}
	if input == nil {
		return nil
	}
	out, _ := r.Feed(ctx, input, "--no-literal-pathspecs", "check-ignore", "--stdin", "--verbose", "-z")
	ignored := map[string]Ignorer{}
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 4; fields = fields[4:] {
		switch source, pattern, name := fields[0], fields[2], strings.TrimPrefix(fields[3], prefix); {
		case strings.HasPrefix(pattern, "!"):
		case path.Base(source) == ".gitignore" && filepath.IsLocal(source):
			ignored[name] = ByProject
		default:
			ignored[name] = ByUser
		}
	}
	return ignored
}
