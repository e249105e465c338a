package errs_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeqlgo/lakeql-go/internal/base/errs"
	"github.com/lakeqlgo/lakeql-go/lakeql"
)

func TestWrappingKeepsKindAndHint(t *testing.T) {
	err := errs.Typed(fmt.Errorf("a.csv: %w", errs.Hint(errs.Validation("cut off"), "Fetch it again.")))
	require.ErrorIs(t, err, lakeql.ErrValidation)
	require.Equal(t, "a.csv: cut off", err.Message)
	require.EqualError(t, err, "a.csv: cut off\nFetch it again.")
}

func TestAnErrorHasOneKind(t *testing.T) {
	err := errs.New(lakeql.ErrOutcomeUnknown, "half done: %w", errs.Typed(context.Canceled))
	require.ErrorIs(t, err, lakeql.ErrOutcomeUnknown)
	require.ErrorIs(t, err, context.Canceled)
	require.NotErrorIs(t, err, lakeql.ErrCancelled)
}

func TestPlainErrorsAreSorted(t *testing.T) {
	require.ErrorIs(t, errs.Public(context.Canceled), lakeql.ErrCancelled)
	require.ErrorIs(t, errs.Public(context.DeadlineExceeded), lakeql.ErrTimeout)
	require.ErrorIs(t, errs.Public(&net.OpError{Op: "dial", Err: errors.New("refused")}), lakeql.ErrNetwork)
	require.NoError(t, errs.Public(nil))
}

func TestSecretsLeaveTheMessageAndTheCause(t *testing.T) {
	err := errs.Public(errors.New("cannot reach postgres://u:p%40ss@host with p@ss"), "p@ss")
	require.EqualError(t, err, "cannot reach postgres://u:***@host with ***")
	require.NoError(t, errors.Unwrap(err))
}
