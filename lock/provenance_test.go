package lock

import (
	"strings"
	"testing"
)

func built(edit func(*Identity)) *Provenance {
	id := &Identity{SourceRepo: "https://github.com/acme/notes", RepositoryID: "1", RepositoryOwnerID: "2", WorkflowPath: "release.yml", WorkflowRef: "v1"}
	edit(id)
	return &Provenance{Status: Attested, Identity: id, Verification: &Verification{Outcome: "verified", SignerIssuer: "github"}}
}

func TestBuilderChange(t *testing.T) {
	same, noIDs := built(func(*Identity) {}), built(func(id *Identity) { id.RepositoryID, id.RepositoryOwnerID = "", "" })
	elsewhere, blank := built(func(*Identity) {}), built(func(id *Identity) { *id = Identity{} })
	elsewhere.Verification.SignerIssuer = "gitlab"
	for name, c := range map[string]struct {
		before, after *Provenance
		want          string
	}{
		"a new tag":            {same, built(func(id *Identity) { id.WorkflowRef, id.CommitSHA = "v2", "abc" }), ""},
		"a rename":             {same, built(func(id *Identity) { id.SourceRepo += "2" }), ""},
		"ids are new":          {noIDs, same, ""},
		"provenance is new":    {&Provenance{Status: Unsigned}, same, ""},
		"the name is retaken":  {same, built(func(id *Identity) { id.RepositoryID = "9" }), "another repository (id 9, not 1)"},
		"a transfer":           {same, built(func(id *Identity) { id.RepositoryOwnerID = "9" }), "another owner"},
		"another workflow":     {same, built(func(id *Identity) { id.WorkflowPath = "test.yml" }), "another workflow"},
		"equal ids elsewhere":  {same, elsewhere, "another service"},
		"no ids, another name": {noIDs, built(func(id *Identity) { id.RepositoryID, id.SourceRepo = "", "https://github.com/other/notes" }), "another repository"},
		"nothing to go by":     {blank, blank, "another repository"},
		"lost":                 {same, &Provenance{Status: Unsigned}, "now: unsigned"},
		"erased":               {same, nil, "now: cannot tell"},
	} {
		if got := BuilderChange(c.before, c.after); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
