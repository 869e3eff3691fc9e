package report_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
)

func reportOn(t *testing.T, content string, result gate.Result) *report.Report {
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, "a b.yaml"), content)
	p := &report.Project{Result: result, Prefix: "app/", Manifest: "mcpm.yaml", Servers: 2, Excerpts: report.Excerpts(workspace.Dir(dir), &result)}
	return &report.Report{Command: "verify", Version: "1.0.0", Projects: []*report.Project{p}}
}

func sample(t *testing.T) *report.Report {
	return reportOn(t, "\ufeffone\r\n\t名前: é-value # 100%\r\n", gate.Result{
		Findings: []finding.Finding{
			finding.LockStale.At(finding.Span{File: "a b.yaml", Line: 2, Column: 6, EndLine: 2, EndColumn: 13}, "a [link](x) | `b` {0} 100%%").About("notes", ""),
			finding.OrphanedFile.At(finding.Span{File: "c:,d"}, "twice"),
			finding.OrphanedFile.At(finding.Span{File: "c:,d"}, "twice"),
		},
		NotRun: []gate.NotRun{{Check: "registries"}, {Check: "ledger", Err: finding.NotChecked(errors.New("no commit\nhint: fetch it"))}},
	})
}

func written(t *testing.T, r *report.Report, format report.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFormats(t *testing.T) {
	for _, format := range report.Formats() {
		// A browser tests the page, in e2e.
		if format != report.HTML {
			testkit.Golden(t, "testdata/"+string(format)+".golden", written(t, sample(t), format))
		}
	}
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testkit.Shared(t, "data/services/schemas/sarif-2.1.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*report.Report{sample(t), reportOn(t, "", gate.Result{})} {
		log, err := jsonschema.UnmarshalJSON(bytes.NewReader(written(t, r, report.SARIF)))
		if err := errors.Join(err, schema.Validate(log)); err != nil {
			t.Error(err)
		}
	}
}

func TestJSONHasEveryFieldOfMCPMs(t *testing.T) {
	var theirs, ours map[string]any
	err := errors.Join(json.Unmarshal(testkit.Read(t, testkit.Shared(t, "data/mcpm/verify/full-ok.json")), &theirs),
		json.Unmarshal(written(t, reportOn(t, "", gate.Result{}), report.JSON), &ours))
	if err != nil {
		t.Fatal(err)
	}
	for key := range theirs {
		if ours[key] == nil {
			t.Errorf("no %s", key)
		}
	}
}

func TestForeignTextIsInert(t *testing.T) {
	secret := "ghp_" + strings.Repeat("aB3dE6", 6)
	foreign := "x\x1b[2J\u202e ##[error] " + secret + "\r\n::stop-commands::x " + strings.Repeat("long ", 5000)
	r := reportOn(t, strings.ReplaceAll(foreign, "\n", ""), gate.Result{
		Findings: []finding.Finding{
			finding.LockStale.At(finding.Span{File: "a b.yaml", Line: 1}, "%s", foreign).About(foreign, foreign).Fixf("%s", foreign),
			finding.OrphanedFile.At(finding.Span{File: "\n::stop-commands::x##[error]\x1b"}, "x"),
		},
		NotRun: []gate.NotRun{{Check: "ledger", Err: errors.New(foreign)}},
	})
	var faults bytes.Buffer
	r.WriteFaults(&faults)
	outputs := map[report.Format]string{"faults": faults.String()}
	for _, format := range report.Formats() {
		outputs[format] = string(written(t, r, format))
	}
	for format, out := range outputs {
		if strings.Contains(out, secret[4:12]) || strings.Contains(out, "##[") || strings.Contains(out, "\n::stop") || len(out) > 12_000 ||
			strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && text.Hidden(r) }) {
			t.Errorf("%s:\n%s", format, out)
		}
	}
}
