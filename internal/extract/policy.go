package extract

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/extract/budget"
	"github.com/kollect/kollect/internal/extract/celexpr"
	"github.com/kollect/kollect/internal/extract/scrub"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

// Policy is a compiled matchPolicy, safe for concurrent use. It sees the scrubbed
// object, since otherwise whether a row exists could tell a secret bit by bit.
type Policy struct {
	condition *celexpr.Expression
	guard     guard
	mask      *fieldmask.Mask
}

// CompilePolicy checks a CEL condition over object. The policies of one target
// share an account for that.
func CompilePolicy(expression string, kind schema.GroupKind, scrubKeys []string, allowSecrets bool, account *budget.Budget) (*Policy, error) {
	if err := checkLength(expression); err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(expression), "cel:") {
		return nil, errors.New("a matchPolicy is always CEL: leave out the cel: prefix")
	}
	if !account.Spend(len(expression) * parsingSteps) {
		return nil, errors.New("the target's policies are too long or too complex together (the limit is about 50 KB): split the target")
	}
	condition, err := objectEnvironment.CompileConditionWithin(expression, account)
	if err != nil {
		return nil, err
	}
	return &Policy{
		condition: condition,
		guard:     newGuard(Spec{Kind: kind, ScrubKeys: scrubKeys, AllowSecrets: allowSecrets}),
		mask:      scrub.Widen(fieldmask.Union(fieldmask.Presence, condition.Mask(objectVariable))),
	}, nil
}

// Mask returns all that the policy reads.
func (p *Policy) Mask() *fieldmask.Mask { return p.mask }

// Match never changes object, and its error quotes nothing of it. The policies
// of one target share an account for each object.
func (p *Policy) Match(object map[string]any, account *budget.Budget) (bool, error) {
	account.Next()
	subject := p.guard.admit(object, p.mask)
	defer subject.close()
	return p.condition.HoldsWithin(subject, account)
}
