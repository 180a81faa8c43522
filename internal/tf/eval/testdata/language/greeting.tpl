héllo ${name}
%{ for x in items ~}
- ${upper(x)}
%{ endfor ~}
