package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

func TestEveryListedGuardIsInTheCode(t *testing.T) {
	_, sources, err := instrument(testenv.Root(), guards())
	if err != nil {
		t.Fatal(err)
	}
	for path, s := range sources {
		if _, err := parser.ParseFile(token.NewFileSet(), path, s.instrumented(), 0); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryRuleOfTheGateIsListed(t *testing.T) {
	_, sources, err := instrument(testenv.Root(), guards())
	if err != nil {
		t.Fatal(err)
	}
	gate := sources[gateFile]
	for node := range ast.Preorder(gate.parsed) {
		for _, condition := range branchConditions(node) {
			if gate.insertions[gate.file.Offset(condition.Pos())] == "" {
				t.Errorf("line %d has no switch", gate.file.Line(condition.Pos()))
			}
		}
	}
}

func TestAGuardThatIsGoneIsAnError(t *testing.T) {
	for _, gone := range []guard{
		{file: "internal/none.go", function: "Decide"},
		{file: gateFile, function: "none"},
		{file: gateFile, function: "Decide", condition: "none"},
	} {
		if _, _, err := instrument(testenv.Root(), []guard{gone}); err == nil || !strings.Contains(err.Error(), "none") {
			t.Errorf("%+v: got %v", gone, err)
		}
	}
}
