package workbook

import (
	"regexp"
	"strings"
)

// style is what a cell's format says about its value.
type style struct {
	// date and clock tell which parts of a moment it shows.
	date, clock bool
	text        bool
	// currency is the sign that it shows beside a number, if any.
	currency string
	// masks are the patterns of a code that it fills with zeros, as 00000-0000 does, shortest first.
	masks []string
}

// readStyles returns the style of each number that cells refer to.
func (p *parts) readStyles() ([]style, error) {
	part := p.ofType("styles", "xl/styles.xml")
	if part == nil {
		return nil, nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	if err := decode(part, &sheet); err != nil {
		return nil, err
	}
	own := map[int]style{}
	for _, format := range sheet.Formats {
		own[format.ID] = styleOf(format.Code)
	}
	styles := make([]style, len(sheet.Cells))
	for i, format := range sheet.Cells {
		var ok bool
		if styles[i], ok = own[format.ID]; !ok {
			styles[i] = builtIn(format.ID)
		}
	}
	return styles, nil
}

// builtIn knows the formats of ECMA-376, those of East Asia included.
func builtIn(id int) style {
	clock := 18 <= id && id <= 21 || id == 32 || id == 33 || id == 45 || id == 47
	date := !clock && (14 <= id && id <= 22 || 27 <= id && id <= 36 || 50 <= id && id <= 58)
	return style{date: date, clock: clock || id == 22, text: id == 49}
}

const escapedDot = "\x00"

var (
	literals   = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)
	conditions = regexp.MustCompile(`\[[^\]]*\]|[\\"]`)
	elapsed    = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	clockWords = regexp.MustCompile(`s\.0+|am/pm|a/p`)
	// mask has a dot only where the code escapes it, as it is a decimal point otherwise.
	mask = regexp.MustCompile(`^\(?00+(([-/ ]|\) ?|` + escapedDot + `)0+)*$`)
	// A $ that opens brackets only introduces a sign or a locale, and _ leaves room for a character.
	notShown = regexp.MustCompile(`\[\$|_.`)
	currency = regexp.MustCompile(`\p{Sc}`)
	dots     = strings.NewReplacer(`\.`, escapedDot, `"."`, escapedDot)
)

// styleOf reads a format's code. Elapsed time, such as [h]:mm, stays a number of days.
func styleOf(code string) (s style) {
	for section := range strings.SplitSeq(conditions.ReplaceAllString(dots.Replace(code), ""), ";") {
		if mask.MatchString(section) {
			s.masks = append(s.masks, strings.ReplaceAll(section, escapedDot, "."))
		}
	}
	s.currency = currency.FindString(notShown.ReplaceAllString(code, ""))
	first, _, _ := strings.Cut(strings.ToLower(literals.ReplaceAllString(code, "")), ";")
	first = clockWords.ReplaceAllString(first, "s")
	if s.text = first == "@"; elapsed.MatchString(code) || strings.ContainsAny(first, "0#?") {
		return s
	}
	s.clock = strings.ContainsAny(first, "hs")
	s.date = strings.ContainsAny(first, "yd") || !s.clock && strings.Contains(first, "m")
	return s
}

// code fills the first mask that has room for some digits, and reports whether that changes them.
func (s style) code(digits string) (string, bool) {
	if strings.Trim(digits, "0123456789") != "" {
		return "", false
	}
	for i, mask := range s.masks {
		if strings.Count(mask, "0") < len(digits) && i+1 < len(s.masks) {
			continue
		}
		code, left := []byte(mask), digits
		for at := len(code) - 1; at >= 0 && left != ""; at-- {
			if code[at] == '0' {
				code[at], left = left[len(left)-1], left[:len(left)-1]
			}
		}
		return left + string(code), left+string(code) != digits
	}
	return "", false
}
