const LOOKS =
  /^(?:cd|ls|cat|head|tail|less|grep|egrep|rg|wc|pwd|which|tree|stat|file|du|sort|uniq|cut|echo|diff|sed -n|find(?!.* -(?:delete|exec))|git (?:status|log|diff|show|blame|grep|ls-files|rev-parse)|agentstate(?! (?:exec|evaluate|run|restore)))(?: |$)/;

/** Here-documents, quoted words that run nothing, and output that goes nowhere. */
const INERT = /<<-? ?'(\w+)'\n[\s\S]*?\n\1$|'[^']*'|"[^"`$]*"|\\\n|\d?>(?:&\d| ?\/dev\/null)/gm;

/** Whether a command only looks around, or keeps the state, which has its own history. In doubt, it does more. */
export const onlyLooks = (command: string): boolean =>
  command
    .replace(INERT, " ")
    .split(/[|;&\n]+/)
    .every((part) => !part.trim() || (LOOKS.test(part.trim()) && !/[>`(]/.test(part)));
