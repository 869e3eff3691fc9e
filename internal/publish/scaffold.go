package publish

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"strings"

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

// Scaffold returns a [FileName] for the package in dir. What cannot be found out is left empty, so
// that no made-up value can be published.
func Scaffold(ctx context.Context, dir string) ([]byte, error) {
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
	head, foot := "# A listing in the MCP Registry. Try it with 'mcpgate publish check'.\n", scaffoldFoot
	if own.version == "" {
		foot = "version: \"\"\n" + foot
	} else {
		head += "# The version is the package's own.\n"
	}
	data, err := lock.EncodeYAML(f)
	return []byte(head + string(data) + foot), err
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
