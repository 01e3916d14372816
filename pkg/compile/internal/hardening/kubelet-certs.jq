# Prints the first objection to a request for a kubelet's serving certificate, or nothing. The input is the Nodes.
#   $requester   who sent it
#   $request     its extensions and subject, as openssl prints them
#   $reserved    the names in the API server's certificate, likewise
# A node writes its own addresses, and the same authority vouches for the API server. So those are not enough.

def names: [scan("(?:DNS|IP Address):([^,\\s]+)")[0] | ascii_downcase];

# As openssl prints it: an IPv6 address has all of its eight groups.
def spelled_out:
	if contains("::") then
		split("::") | map(split(":") | map(select(. != "")))
		| .[0] + [range(8 - (add | length)) | "0"] + .[1] | join(":")
	else
		.
	end
	| ascii_downcase;

def has_address($name): any(.addresses[]; spelled_out == $name);
def covers($name): . == $name or (startswith("*.") and (.[1:] as $suffix | $name | endswith($suffix)));

# The whole text must match, so that no name goes unseen. A wildcard does not.
def plain_request:
	"(DNS:[a-z0-9.-]+|IP Address:[0-9A-F.:]+)" as $name
	| $request
	| capture("\\A\\s*Requested Extensions:\\s+X509v3 Subject Alternative Name: *\\n"
		+ " *(?<names>\($name)(, \($name))*)\\nsubject=CN=system:node:(?<node>[a-z0-9.-]+),O=system:nodes\\z");

def objection_to($name; $node):
	if any($reserved | names[]; covers($name)) then
		"\($name) belongs to the API server"
	elif $name | test("\\.svc(\\.|$)") then
		"\($name) is the name of a Service"
	elif $name | startswith("0:0:0:0:0:ffff:") then
		"\($name) is an IPv4 address in the form of IPv6"
	elif any(.[]; .name == $node and has_address($name)) | not then
		"its Node does not have \($name)"
	elif any(.[]; .name != $node and .ready and has_address($name)) then
		"another Node that is Ready has \($name)"
	else
		empty
	end;

(plain_request // null) as $asked
| if $asked == null then
	"it is not what a kubelet asks for"
elif $requester != "system:node:" + $asked.node then
	"it is for the node \($asked.node)"
else
	first(($asked.names | names[]) as $name | objection_to($name; $asked.node))
end
