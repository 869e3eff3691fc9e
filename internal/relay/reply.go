package relay

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/mcp"
)

// codeBlocked is mcpm's.
const codeBlocked = -32099

// blocked returns the error for a message that a finding has stopped. Clients hand it to the model,
// so it holds none of the sender's text. fate says what became of the request.
func blocked(id []byte, f *detect.Finding, fate string) []byte {
	return errorFrame(id, &mcp.Error{
		Code:    codeBlocked,
		Message: fmt.Sprintf("BLOCKED by mcpgate (%s): %s. %s", f.Signature, fate, f.Remediation),
		Data: mcp.Raw(struct {
			Signature   string `json:"signature_id"`
			Category    string `json:"category"`
			Severity    string `json:"severity"`
			Remediation string `json:"remediation"`
		}{f.Signature, f.Category, f.Severity, f.Remediation}),
	})
}

// failure returns the error for a request that the server will not answer.
func failure(id []byte, why string) []byte {
	return errorFrame(id, &mcp.Error{Code: mcp.CodeInternal, Message: "mcpgate: " + why})
}

func errorFrame(id []byte, e *mcp.Error) []byte {
	if !jsontext.Value(id).IsValid(jsontext.AllowInvalidUTF8(true)) {
		id = []byte("null")
	}
	return mcp.Message{ID: id, Error: e}.Frame()
}

// denied returns the result of a call that the policy denies. A failed result, unlike an error, lets the agent go on.
func denied(call frame.Message, reason string) []byte {
	result := fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}],"isError":true}`, mcp.Raw("mcpgate denied this call, and it did not run: "+reason))
	if frame.Get(call.Params, "_meta", mcp.MetaVersion) != nil {
		result = with(result, "resultType", []byte(`"complete"`))
	}
	return mcp.Message{ID: call.ID, Result: result}.Frame()
}
