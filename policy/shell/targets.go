package shell

import (
	"cmp"
	"strings"
)

// Two results of [Command.Branches] that cannot be the name of a branch. Unknown may be any.
const (
	CurrentBranch = "HEAD"
	Unknown       = "*"
)

// Branches returns the branches that a git push would change, and the folder that it runs in.
func (c *Command) Branches() (branches []string, dir string) {
	if c.verb != "git push" {
		return nil, ""
	}
	in := c.dir
	for _, to := range c.values("-C") {
		in = in.enter(to)
	}
	args := c.positional()
	for _, refspec := range args[min(2, len(args)):] {
		name := strings.TrimPrefix(refspec.Text[strings.LastIndex(refspec.Text, ":")+1:], "+")
		switch {
		case name == "@" || name == "$(git branch --show-current)" || name == "$(git rev-parse --abbrev-ref HEAD)":
			name = CurrentBranch
		case refspec.Dynamic || name == "" || strings.Contains(name, "*"):
			name = Unknown
		}
		branches = append(branches, strings.TrimPrefix(strings.TrimPrefix(name, "refs/"), "heads/"))
	}
	switch {
	case c.has("--all --mirror --branches") || len(branches) == 0 && in.unsure:
		branches = []string{Unknown}
	case len(branches) == 0 && !c.has("--tags"):
		branches = []string{CurrentBranch}
	}
	return branches, in.path
}

// URLs returns the addresses among the command's operands.
func (c *Command) URLs() (urls []string) {
	for _, o := range c.operands {
		switch {
		case o.certain && o.after != "--url" || strings.ContainsAny(o.Text, " \n") || c.Program == "echo" || c.Program == "printf":
		case strings.Contains(o.Text, "://"):
			urls = append(urls, o.Text)
		case (c.Program == "curl" || c.Program == "wget") && (o.Dynamic || strings.Contains(o.Text, ".") || strings.HasPrefix(o.Text, "localhost")):
			urls = append(urls, "http://"+o.Text)
		}
	}
	return urls
}

// Method returns the HTTP method of a curl, wget or gh api command, or else "".
func (c *Command) Method() string {
	implied := "GET"
	switch {
	case c.Program == "curl" && c.has("-T --upload-file"):
		implied = "PUT"
	case c.Program == "curl" && c.has("-I --head"):
		implied = "HEAD"
	case c.Program == "curl" && !c.has("-G --get") && c.has("-d -F --data --data-raw --data-binary --data-urlencode --json --form"),
		c.Program == "wget" && c.has("--post-data --post-file"),
		strings.HasPrefix(c.Plain, "gh api ") && c.has("-f -F --field --raw-field --input"):
		implied = "POST"
	case c.Program != "curl" && c.Program != "wget" && !strings.HasPrefix(c.Plain, "gh api "):
		return ""
	}
	stated := ""
	for _, w := range c.values("-X --request --method") {
		stated = strings.ToUpper(w.Text)
	}
	return cmp.Or(stated, implied)
}
