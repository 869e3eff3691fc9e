package mcpserver

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpgate/mcpgate/gate"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/doctor"
	"github.com/mcpgate/mcpgate/internal/project"
	"github.com/mcpgate/mcpgate/internal/report"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/policy"
)

func (s *Server) addCheckers(server *mcp.Server) {
	add(server, tool{
		name: "mcpm_audit", title: "Score the installed servers", online: true,
		about: "Gives the trust score of each server in each client. Only the servers that the manifest declares can be scored.",
	}, s.audit)
	add(server, tool{
		name: "mcpm_audit_report", title: "Audit the project", online: true,
		about: "Gives the whole audit of the project: trust, known vulnerabilities, poisoned text and secrets, with the fix for each finding.",
	}, func(ctx context.Context, _ struct{}) (jsontext.Value, error) {
		return s.gate(ctx, "audit", project.VerifyOptions{Suite: gate.Audit}, report.AuditJSON)
	})
	add(server, tool{
		name: "mcpm_doctor", title: "Diagnose the set-up",
		about: "Checks the clients' configs, the runtimes and the hooks on this machine, and gives the fix for each problem. It starts no server.",
	}, func(ctx context.Context, _ struct{}) (*doctor.Diagnosis, error) {
		return doctor.Diagnose(ctx, s.Project, doctor.Options{})
	})
	add(server, tool{
		name: "mcpm_verify", title: "Verify the project", online: true,
		about: "Checks that the lock, the clients' configs, the policy and the ledger agree, as the git hook and CI do. " +
			"Each finding has a file, a line and a fix. It runs nothing from the repository.",
		inputs: []input{
			switchInput("offline", "Leave out the checks that ask a registry."),
			switchInput("staged", "Check git's index, and not the work tree."),
			textInput("base", false, 256, "A commit, such as origin/main, to judge the project as a change to."),
		},
	}, func(ctx context.Context, in verifyInput) (jsontext.Value, error) {
		return s.gate(ctx, "verify", project.VerifyOptions{Offline: in.Offline, Staged: in.Staged, Base: in.Base}, report.JSON)
	})
	add(server, tool{
		name: "mcpm_policy_explain", title: "Explain a policy decision",
		about: "Says whether the project's policy allows a tool call, and by which rule. The call is neither made nor recorded.",
		inputs: []input{
			textInput("tool", true, 256, "Bash, Read, Write, Edit, Glob, Grep, WebFetch, WebSearch or mcp__server__tool."),
			textInput("subject", false, 64<<10, "The call's command line, path or URL."),
			{"input", false, &jsonschema.Schema{Type: "object", Description: "The call's whole input, in the place of subject."}},
		},
	}, s.explain)
}

type verifyInput struct {
	Offline bool   `json:"offline"`
	Staged  bool   `json:"staged"`
	Base    string `json:"base"`
}

// gate gives a report as its command prints it.
func (s *Server) gate(ctx context.Context, command string, opts project.VerifyOptions, format report.Format) (jsontext.Value, error) {
	outcome := s.Project.Verify(ctx, opts)
	// It is for a reviewer, and quotes the text of tools that nobody has approved.
	outcome.Change = nil
	var out bytes.Buffer
	err := (&report.Report{Command: command, Version: s.Version, Projects: []*report.Project{outcome}}).Write(&out, format)
	return out.Bytes(), err
}

type auditResult struct {
	Results []auditRow `json:"results"`
}

type auditRow struct {
	Name       string       `json:"name"`
	Client     string       `json:"client"`
	TrustScore *trust.Score `json:"trustScore"`
	Error      *string      `json:"error"`
}

func (s *Server) audit(ctx context.Context, _ struct{}) (*auditResult, error) {
	all, err := s.Project.List("")
	if err != nil {
		return nil, err
	}
	outcome, result := s.Project.Verify(ctx, project.VerifyOptions{Suite: gate.Audit}), &auditResult{}
	for _, entry := range all.Servers {
		row := auditRow{Name: entry.Name, Client: entry.Client}
		i := slices.IndexFunc(outcome.Audited, func(a report.Audited) bool {
			return a.Score != nil && s.Project.Global == (entry.Scope == project.UserScope) && entry.Scope != project.LocalScope &&
				clients.EntryName(a.Name, a.Server, entry.Client) == entry.Name && (entry.Guard == project.GuardLocked || !a.Server.Guarded())
		})
		switch {
		case i < 0 && outcome.Audited == nil && outcome.Err() != nil:
			row.Error = new(text.FirstLine(outcome.Err().Error()))
		case i < 0:
			row.Error = new("the manifest does not lock this entry, so it has no score")
		default:
			if row.TrustScore = outcome.Audited[i].Score; outcome.Audited[i].Err != nil {
				row.Error = new(text.FirstLine(outcome.Audited[i].Err.Error()))
			}
		}
		result.Results = append(result.Results, row)
	}
	return result, nil
}

type explainInput struct {
	Tool    string         `json:"tool"`
	Subject string         `json:"subject"`
	Input   jsontext.Value `json:"input"`
}

func (s *Server) explain(_ context.Context, in explainInput) (policy.Explanation, error) {
	call := policy.Call{Tool: in.Tool, Input: in.Input}
	if in.Subject != "" && in.Input != nil {
		return policy.Explanation{}, errors.New("give either subject or input")
	} else if in.Subject != "" {
		call.Input = policy.InputOf(in.Tool, in.Subject)
	}
	return s.Explain(call)
}
