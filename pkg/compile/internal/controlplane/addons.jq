# Enters this node in the ConfigMap parbake-addons. Builds have no date, so the cluster keeps their order:
#   current      the revision whose add-ons the cluster is to have
#   applied      the same, once it has them
#   superseded   the revisions that it has moved on from
#   tokens       the ids of the pools' tokens that are valid
#   node.NAME    the revision of that node's image
# $registered lists those of the nodes that still exist. $fresh is true on a node that has just been imaged.

def words: [. // "" | splits("\\s+") | select(. != "")];
def own_tokens: env.TOKENS | split(",");
def revision_of($node): .["node." + $node];

def is_current: .current == env.REVISION;
def is_superseded: any(.superseded | words[]; . == env.REVISION);
def is_on_every_node: [revision_of(env.PEERS, $registered | words[])] | all(. == env.REVISION);

def make_current:
	.superseded = ((.superseded | words) - [env.REVISION] + (.current | words) | join(" "))
	| .current = env.REVISION
	| .applied = "";
def use_own_tokens: .tokens = (own_tokens | join(" "));
def revoke_other_tokens: .tokens |= (words | map(select(IN(own_tokens[]))) | join(" "));

.data |= (
	($fresh or revision_of(env.NODE_NAME) != env.REVISION) as $reimaged
	| .["node." + env.NODE_NAME] = env.REVISION
	| if is_current then
		if is_on_every_node then use_own_tokens else . end
	elif is_superseded | not then
		# A newer image.
		make_current | use_own_tokens
	elif is_on_every_node then
		# A rollback of the whole control plane.
		make_current | use_own_tokens
	elif $reimaged then
		# An earlier image may be a mistake, or the result of removing a pool. Only revoking is safe in both cases.
		revoke_other_tokens
	else
		.
	end
)
