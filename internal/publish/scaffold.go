package publish

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpgate/mcpgate/internal/git"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
)

const scaffoldFoot = `# packageArguments: [--stdio]
# environmentVariables:
#   - name: API_TOKEN
#     description: Access token for the service
#     isRequired: true
#     isSecret: true
`

// Scaffold returns a [FileName] for the package in dir. If ask is set, it is asked about each required
// field. What stays unknown is left empty, so that no made-up value can be published.
func Scaffold(ctx context.Context, dir string, ask func(question string) string) ([]byte, error) {
	own, err := readOwn(workspace.Dir(dir), "")
	if err != nil {
		return nil, err
	}
	f := file{Name: own.mcpName, Description: own.description}
	f.Package.RegistryType, f.Package.Identifier = own.kind, own.name
	if isWebAddress(own.homepage) {
		f.WebsiteURL = own.homepage
	}
	if repository := cmp.Or(onGitHub(own.repository), onGitHub(origin(ctx, dir))); repository != "" {
		f.Repository = &Repository{Source: "github", URL: "https://github.com/" + repository}
		f.Name = cmp.Or(f.Name, "io.github."+path.Dir(repository)+"/"+path.Base(cmp.Or(own.name, filepath.Base(dir))))
	}
	if ask != nil {
		f.interview(own.version == "", ask)
	}
	head, foot := "# A listing in the MCP Registry. Try it with 'mcpgate publish check'.\n", scaffoldFoot
	if own.version != "" {
		head += "# The version is the package's own.\n"
	} else if f.Version == "" {
		foot = "version: \"\"\n" + foot
	}
	data, err := lock.EncodeYAML(f)
	return []byte(head + string(data) + foot), err
}

// interview offers what was found out, and asks again after an answer that the registry would refuse.
func (f *file) interview(needsVersion bool, ask func(question string) string) {
	field := func(value *string, question string, fits func(string) bool) {
		if *value != "" && fits(*value) {
			question += " [" + *value + "]"
		}
		for answer := ask(question); answer != ""; answer = ask("That does not fit. " + question) {
			if fits(answer) {
				*value = answer
				return
			}
		}
	}
	field(&f.Name, "Name, as in io.github.OWNER/NAME", lock.IsRegistryName)
	field(&f.Description, fmt.Sprintf("Description, of at most %d characters", maxProse), func(s string) bool { return utf8.RuneCountInString(s) <= maxProse })
	field((*string)(&f.Package.RegistryType), "Kind of package: npm, pypi or oci", func(s string) bool {
		return slices.Contains([]lock.Kind{lock.NPM, lock.PyPI, lock.OCI}, lock.Kind(s))
	})
	oneWord := func(s string) bool { return len(strings.Fields(s)) == 1 }
	if field(&f.Package.Identifier, "Name of the package or image", oneWord); needsVersion {
		field(&f.Version, "Version", oneWord)
	}
}

// onGitHub returns OWNER/NAME from any spelling of a repository there, and so drops a token in its address.
func onGitHub(address string) string {
	spellings := regexp.MustCompile(`^(?:github:|(?:[a-z+]+://)?(?:[^/]*@)?github\.com[:/])?([A-Za-z0-9-]+/[\w.-]+?)(?:\.git)?/?(?:#.*)?$`)
	if match := spellings.FindStringSubmatch(address); match != nil {
		return match[1]
	}
	return ""
}

func origin(ctx context.Context, dir string) string {
	repo, err := git.Find(dir)
	if err != nil {
		return ""
	}
	out, _ := repo.Run(ctx, "config", "--get", "remote.origin.url") // without one the name is left to the user
	return strings.TrimSpace(string(out))
}
